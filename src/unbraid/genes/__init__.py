"""Find the coding regions of genes in DNA."""
