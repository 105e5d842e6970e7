import gzip
import json
import shutil
import subprocess
import textwrap
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import unbraid as ub
from tests.naive import genes as naive
from unbraid.api.genes.reading import read_examples
from unbraid.cli.main import run
from unbraid.genes import windows
from unbraid.io import input_file

EXAMPLES = Path(__file__).parents[2] / "examples" / "genes"
NEW, FEW = ub.datasets.genome(30, seed=2), ub.datasets.genome(8, seed=3)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("genes") / "species.model"
    known = [str(EXAMPLES / "known.fa"), "--annotation", str(EXAMPLES / "known.gff3")]
    assert run(["genes", "learn", *known, "-o", str(path)]) == 0
    return path


@pytest.fixture(scope="module")
def finder(model):
    return ub.load(model)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("few.fa").write_text(fasta(FEW.dna))


def fasta(dna, name="chr"):
    return "\n".join([f">{name} a description", *textwrap.wrap(dna, 70), ""])


def gff(genes, attributes="Parent=t{}", sequence="chr"):
    return "".join(
        f"{sequence}\t.\tCDS\t{start + 1}\t{end}\t.\t{strand}\t0\t{attributes.format(number)}\n"
        for number, (strand, exons) in enumerate(genes)
        for start, end in exons
    )


def places(table):
    return set(table.select("start", "end", "strand").rows())


def true_places(genome):
    return {(*exon, strand) for strand, exons in genome.genes for exon in exons}


def test_finds_many_genes_on_both_strands(finder):
    found = places(finder.find([NEW.dna]))
    assert len(found & true_places(NEW)) > 0.8 * max(len(found), len(true_places(NEW)))
    assert set(finder.find([NEW.dna], strand="forward")["strand"]) == {"+"}


def test_every_whole_gene_is_one_open_reading_frame(finder):
    for gene in finder.find([NEW.dna]).filter("complete").partition_by("gene"):
        parts = [NEW.dna[start:end] for start, end in gene.select("start", "end").rows()]
        phases = gene["phase"].to_list()
        if gene["strand"][0] == "-":
            parts, phases = [naive.reverse_complement(part) for part in parts[::-1]], phases[::-1]
        coding = "".join(parts)
        assert (coding[:3], len(coding) % 3) == ("ATG", 0)
        assert coding[-3:] in naive.STOPS
        assert naive.is_open(coding[:-3])
        assert phases == [-len("".join(parts[:at])) % 3 for at in range(len(parts))]


def test_the_other_strand_gives_the_mirror_image(finder):
    mirrored, size = finder.find([naive.reverse_complement(NEW.dna)]), len(NEW.dna)
    turned = {(size - end, size - start, "+-"[s == "+"]) for start, end, s in places(mirrored)}
    assert turned == places(finder.find([NEW.dna]))


def test_windows_chunks_and_workers_change_nothing(finder, monkeypatch):
    whole = finder.find({"chr": NEW.dna}, workers=1).drop("probability")
    monkeypatch.setattr(windows, "CORE", 5000)
    monkeypatch.setattr(windows, "MARGIN", 3000)
    monkeypatch.setattr(input_file, "CHUNK_BYTES", 11)
    Path("new.fa").write_text(fasta(NEW.dna) + fasta("ACGT", "next"))
    assert finder.find("new.fa", workers=1).equals(finder.find("new.fa", workers=8))
    assert finder.find("new.fa").drop("probability").equals(whole)


def test_a_gene_cut_in_an_intron_is_partial(finder):
    cut = [NEW.dna[e[0][1] + 20 : e[-1][1] + 150] for _, e in NEW.genes if len(e) > 3]
    partial = finder.find(cut).filter(~pl.col("complete"))
    assert partial["gene"].n_unique() > len(cut) / 2
    assert finder.find([NEW.dna])["complete"].all()


def test_an_exon_cut_by_an_end_is_found(finder):
    longest = [max(exons, key=lambda exon: exon[1] - exon[0]) for _, exons in NEW.genes]
    cut = [NEW.dna[start + 10 : end + 1200] for start, end in longest]
    found = finder.find(cut).filter(pl.col("start") == 0)
    assert not found["complete"].any()
    right = {(str(number), end - start - 10) for number, (start, end) in enumerate(longest)}
    assert len(right & set(found.select("sequence", "end").rows())) > len(cut) / 2


@pytest.mark.parametrize("dna", ["", "A", "ATGTAA", "N" * 5000, "CAGGTC" * 2000, "RYKMSWBDHV" * 50])
def test_nothing_to_find(finder, dna):
    assert finder.find([dna]).filter(pl.col("probability") > 0.9).is_empty()


def test_random_dna_has_almost_no_genes(finder):
    found = finder.find(["".join(ub.datasets.genome(0, seed=seed).dna for seed in range(100))])
    assert (found["end"] - found["start"]).sum() < 400


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.lower().encode(),
        lambda text: text.replace("T", "U").encode(),
        lambda text: ("\ufeff" + text.replace("\n", "\r\n")).encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: ("\n" + text.replace("\n", " \n\n")).encode(),
        lambda text: text.encode("utf-16"),
        lambda text: gzip.compress(text.encode()),
    ],
)
def test_fasta_as_people_save_it(finder, saved):
    Path("saved.txt").write_bytes(saved(fasta(FEW.dna)))
    assert finder.find("saved.txt").equals(finder.find("few.fa"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (">p\nMKEFLIQ\n", "Sequence p holds 'E'"),
        (">a\nACGT\n>a\nACGT\n", "Two sequences are named a"),
        ("ACGT\n", "not valid FASTA"),
    ],
)
def test_bad_fasta_leaves_no_output(model, capsys, text, cause):
    Path("bad.fa").write_text(text)
    assert run(["genes", "find", "bad.fa", "--model", str(model), "-o", "out.gff3"]) == 2
    assert cause in capsys.readouterr().err
    assert not Path("out.gff3").exists()


def test_the_formats_agree(model, finder, capsys):
    for name in ("out.gff3", "out.bed", "out.csv"):
        assert run(["genes", "find", "few.fa", "--model", str(model), "-o", name, "--json"]) == 0
    expected = places(finder.find("few.fa"))
    assert json.loads(capsys.readouterr().out.splitlines()[0])["exons"] == len(expected)
    rows = [line.split("\t") for line in Path("out.gff3").read_text().splitlines()[2:]]
    assert {(int(r[3]) - 1, int(r[4]), r[6]) for r in rows if r[2] == "CDS"} == expected
    assert places(pl.read_csv("out.csv").with_columns(pl.col("strand").str.tail(1))) == expected
    blocks = {
        (int(r[1]) + int(at), int(r[1]) + int(at) + int(size), r[5])
        for r in map(str.split, Path("out.bed").read_text().splitlines())
        for size, at in zip(r[10].split(","), r[11].split(","), strict=True)
    }
    assert blocks == expected


@pytest.mark.skipif(not shutil.which("gt"), reason="needs the package genometools")
def test_genometools_accepts_the_gff3(finder):
    names = ["gi|7|x;y=1,2", "#é%", "empty"]
    finder.annotate(dict(zip(names, [NEW.dna, NEW.dna[1000:9000], ""], strict=True)), "out.gff3")
    result = subprocess.run(
        ["gt", "gff3validator", "-typecheck", "so", "out.gff3"], capture_output=True
    )
    assert (result.returncode, result.stderr) == (0, b"")


def coding_of(examples):
    return sorted(example.coding.tobytes() for example in examples.usable)


def from_annotation(text, **options):
    Path("few.gff").write_text(text)
    return read_examples("few.fa", "few.gff", **options)


def test_gtf_and_genbank_give_the_genes_of_gff3():
    expected = coding_of(from_annotation(gff(FEW.genes)))
    assert len(expected) == len(FEW.genes)
    without_stops, stops, features = [], [], ""
    for strand, exons in FEW.genes:
        (first, a), (b, last) = exons[0], exons[-1]
        is_forward = strand == "+"
        without_stops.append(
            (strand, [*exons[:-1], (b, last - 3)] if is_forward else [(first + 3, a), *exons[1:]])
        )
        stops.append((strand, [(last - 3, last) if is_forward else (first, first + 3)]))
        joined = f"join({','.join(f'{start + 1}..{end}' for start, end in exons)})"
        features += f"     CDS             {joined if is_forward else f'complement({joined})'}\n"
    attributes = 'gene_id "g"; transcript_id "t{}";'
    gtf, stop_rows = (
        gff(without_stops, attributes),
        gff(stops, attributes).replace("CDS", "stop_codon"),
    )
    assert (
        coding_of(from_annotation(gtf)) == coding_of(from_annotation(stop_rows + gtf)) == expected
    )
    bases = "".join(
        f"{at + 1:9} {FEW.dna[at : at + 60].lower()}\n" for at in range(0, len(FEW.dna), 60)
    )
    Path("few.gb").write_text(
        f"LOCUS       chr   {len(FEW.dna)} bp    DNA     linear   UNA 01-JAN-2000\n"
        f"FEATURES             Location/Qualifiers\n{features}"
        f"     CDS             <1..30\nORIGIN\n{bases}//\n"
    )
    examples = read_examples("few.gb", None)
    assert coding_of(examples) == expected
    assert examples.skipped == {"marked as partial or irregular": ["the CDS at 1 of chr"]}


@pytest.mark.parametrize(
    ("location", "rest", "cause"),
    [
        ("9..4", "ORIGIN\n        1 acgtacgtac\n", "runs backward"),
        ("1..9", "CONTIG      join(A1.1:1..10)\n", "holds no bases"),
        ("complement(" * 50_000 + "1..9" + ")" * 50_000, "", "over 100 deep"),
    ],
    ids=range(3),
)
def test_broken_genbank(location, rest, cause):
    Path("bad.gb").write_text(
        "LOCUS       chr   10 bp    DNA     linear   UNA 01-JAN-2000\n"
        f"FEATURES             Location/Qualifiers\n     CDS             {location}\n{rest}//\n"
    )
    with pytest.raises(ub.InputError, match=cause):
        read_examples("bad.gb", None)


def test_a_frame_gives_the_genes_of_gff3():
    frame, expected = FEW.to_frame(), coding_of(from_annotation(gff(FEW.genes)))
    assert coding_of(read_examples({"genome": FEW.dna}, frame.reverse())) == expected
    with pytest.raises(ub.InputError, match="give a slice"):
        read_examples({"genome": FEW.dna}, frame.with_columns(end=0))


@pytest.mark.parametrize(
    "extra",
    [
        gff([("+", [(0, 900)])], "ID=odd;transl_table=2"),
        gff([("?", [(0, 900)])], "ID=odd"),
        f"chr\t.\tregion\t1\t{len(FEW.dna)}\t.\t+\t.\tIs_circular=true\n"
        + gff([("+", [(len(FEW.dna) - 9, len(FEW.dna) + 9)])], "ID=odd"),
    ],
)
def test_the_organelles_of_a_whole_genome_are_left_out(extra):
    examples = from_annotation(gff(FEW.genes, "Parent=t{};transl_table=11") + extra)
    assert examples.skipped == {"marked as partial or irregular": ["odd"]}


def test_flanks_stop_at_the_neighbors():
    edges = [3, *(edge for _, e in FEW.genes for edge in (e[0][0], e[-1][1])), len(FEW.dna) - 3]
    expected = [end - start + 6 for start, end in zip(edges[:-3:2], edges[3::2], strict=True)]
    assert sorted(len(e.dna) for e in from_annotation(gff(FEW.genes)).usable) == sorted(expected)


def test_isoforms_and_partial_genes_are_left_out():
    strand, exons = next(gene for gene in FEW.genes if len(gene[1]) > 2)
    extra = gff([(strand, exons)], "Parent=copy") + gff([(strand, exons[1:-1])], "Parent=part")
    examples = from_annotation(gff(FEW.genes) + extra + "##FASTA\n>chr\nACGT\n")
    assert len(examples.usable) == len(FEW.genes)
    assert examples.skipped == {"overlapping a longer one": ["copy"], "incomplete": ["part"]}


@pytest.mark.parametrize(
    ("extra", "cause"),
    [
        (gff([("+", [(10, 10**6)])], "ID=odd"), "odd does not match sequence chr: it ends at"),
        (
            gff([("+", [(0, 900)])], "ID=odd"),
            "odd does not match sequence chr: every reading frame",
        ),
        (gff([("+", [(0, 9), (40, 49)])], "ID=odd"), "odd does not match .* no intron runs"),
        (gff([("+", [(0, 9)])], "ID=odd", "chr2"), "odd .* no sequence named chr2"),
    ],
)
def test_annotation_that_does_not_match_is_named(extra, cause):
    with pytest.raises(ub.InputError, match=cause):
        from_annotation(gff(FEW.genes) + extra)
    assert len(from_annotation(gff(FEW.genes) + extra, skip_mismatches=True).usable) == 8


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            gff([(strand, [(a - 1, b - 1) for a, b in exons]) for strand, exons in FEW.genes]),
            r"t\d",
        ),
        (gff([("+", [(9, 3)])]), "line 1 has the range 10 to 3"),
        (gff([(".", [(3, 9)])]), "line 1 has no strand"),
        ("chr\t1\t9\n", "line 1 lacks the 9 columns"),
        ("", "no CDS rows"),
    ],
)
def test_broken_annotation(text, cause):
    with pytest.raises(ub.InputError, match=cause):
        from_annotation(text)


def test_learning_from_a_handful_and_by_the_slides_vote():
    Path("few.gff").write_text(gff(FEW.genes))
    truth = np.zeros(len(FEW.dna), bool)
    for start, end, _ in true_places(FEW):
        truth[start:end] = True
    for method, least in (("auto", 0.9), ("slides", 0.1)):
        ub.GeneFinder.learn("few.fa", "few.gff", method=method).save("few.model")
        found = np.zeros_like(truth)
        for start, end, _ in places(ub.load("few.model").find("few.fa")):
            found[start:end] = True
        assert ub.metrics.coding_accuracy(truth, found).mcc > least
    Path("few.gff").write_text(gff(FEW.genes[:3]))
    with pytest.raises(ub.InputError, match="3 can be used"):
        ub.GeneFinder.learn("few.fa", "few.gff")
