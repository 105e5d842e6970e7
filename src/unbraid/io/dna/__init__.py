"""Sequences and their genes: FASTA, FASTQ, GenBank, GFF3 and BED."""
