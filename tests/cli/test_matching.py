import gzip
import json
import sys
from pathlib import Path
from random import Random

import polars as pl
import pytest

import unbraid as ub
from tests.naive import similarity as naive
from unbraid.cli.main import run

EXAMPLES = Path(__file__).parents[2] / "examples"
PEOPLE = pl.DataFrame({"id": ["007", "7", "NA", "8"], "name": ["=Anna", "=Anne", None, "Bob"]})
PAIR = {"left": 0, "right": 1, "distance": 1, "similarity": 0.8}


@pytest.fixture
def unbraid(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("words.txt").write_bytes("kitten\r\nsitting\r\n\r\nmitten\r\ncafe\u0301\r\n".encode())
    Path("typos.txt").write_text("bitten\ncafé\nzzzzzz\n", encoding="utf-8")
    PEOPLE.write_csv("people.csv", separator=";")

    def run_(line, status=0):
        assert run(line.split()) == status, capsys.readouterr().err
        return capsys.readouterr()

    return run_


def test_a_picked_column_marks_the_header_of_a_file_with_no_extension(unbraid):
    Path("export").write_text("firm,staff\nacme,100\nacne,999\n")
    assert "0,1,1,0.75,acme" in unbraid("join export --text firm --max-edits 1 -o -").out


def test_join_shows_the_texts_and_the_edits(unbraid):
    assert unbraid("join words.txt --max-edits 1 --edits -o -").out.splitlines() == [
        "left,right,distance,similarity,edits,left_line,left_text,right_line,right_text",
        "0,3,1,0.8333333333333334,[k>m]itten,1,kitten,4,mitten",
    ]
    summary = unbraid("join words.txt --max-edits 1").out
    assert summary.startswith("1 pair among 5 items, with at most 1 edit.")
    assert summary.split()[-2:] == ["kitten", "mitten"]


@pytest.mark.parametrize("name", ["people.csv", "people.jsonl", "people.parquet"])
def test_tables_and_ids(unbraid, name):
    PEOPLE.write_ndjson("people.jsonl")
    PEOPLE.write_parquet("people.parquet")
    assert "'name'" in unbraid(f"join {name} --max-edits 1 --pairs-only -o out.jsonl").err
    assert pl.read_ndjson("out.jsonl").to_dicts() == [PAIR]
    written = unbraid(f"join {name} --min-similarity 0.8 --id id -o -").out
    assert written.splitlines()[1] == "007,7,1,0.8,'=Anna,'=Anne"


def test_two_inputs_with_different_columns(unbraid):
    Path("other.csv").write_text("key,who\nk1,BOB\n")
    line = "join people.csv other.csv --max-edits 0 --ignore-case --id id --pairs-only -o -"
    assert unbraid(f"{line} --right-text who --right-id key").out.split()[1] == "8,k1,0,1.0"
    assert "the columns are" in unbraid(line, 2).err


def test_a_column_of_lists_is_tokens(unbraid):
    table = pl.DataFrame({"text": [["ls", "cd"], ["ls", "make"], None]})
    table.write_parquet("runs.parquet")
    table.write_ndjson("runs.jsonl")
    for name in ("runs.parquet", "runs.jsonl"):
        assert "0,1,1,0.5,ls [cd>make]" in unbraid(f"join {name} --max-edits 1 --edits -o -").out


def test_reads(unbraid):
    Path("a.fa").write_text(">r1 first\nACG\nTA\n\n>r2\nACGTT\n")
    Path("a.fq.gz").write_bytes(gzip.compress(b"@r1 x\nACGTA\n+\nIIIII\n@r2\nACGTT\n+\nIIIII\n"))
    Path("reads").write_bytes(b"\xef\xbb\xbf>r1\r\nACGTA\r\n>r2\r\nACGTT")
    for source in ("a.fa", "a.fq.gz", "reads --format fasta", "reads"):
        written = unbraid(f"join {source} --max-edits 1 --id id -o -").out
        assert written.split()[1:] == ["r1,r2,1,0.8,ACGTA,ACGTT"]
    Path("cut.fq").write_text("@r1\nACGTA\n+\nII\n")
    assert "not valid FASTQ" in unbraid("join cut.fq --max-edits 1", 2).err


def test_a_missing_extra_is_named(unbraid, monkeypatch):
    monkeypatch.setitem(sys.modules, "dnaio", None)
    Path("a.fa").write_text(">r1\nACG\n")
    assert 'pip install ".[bio]"' in unbraid("join a.fa --max-edits 1", 2).err


def test_index_and_search(unbraid):
    assert "5 items" in unbraid("index words.txt --max-edits 1 -o words.index").out
    assert json.loads(unbraid("inspect words.index --json").out)["cutoff"] == "at most 1 edit"

    def found(options):
        unbraid(f"search words.index typos.txt {options} -o out.parquet")
        return (
            pl.read_parquet("out.parquet").select("query", "match", "distance", "match_text").rows()
        )

    assert found("") == [(0, 0, 1, "kitten"), (0, 3, 1, "mitten"), (1, 4, 0, "cafe\u0301")]
    assert found("--nearest 1") == [(0, 0, 1, "kitten"), (1, 4, 0, "cafe\u0301")]
    assert (0, 1, 3, "sitting") in found("--max-edits 3")
    assert "fewer matches" in unbraid("search words.index typos.txt --nearest 2").err
    summary = json.loads(unbraid("search words.index typos.txt --json").out)
    assert (summary["queries"], summary["matched_queries"], summary["pairs"]) == (3, 2, 3)


def test_ids_replace_positions_in_a_search(unbraid):
    Path("asked.csv").write_text("key,name\nq1,=Ann\nq2,Rob\n")
    unbraid("index people.csv --max-edits 1 --id ID -o people.index")
    assert unbraid("search people.index asked.csv --id key -o -").out.splitlines() == [
        "query,match,distance,similarity,query_name,match_name",
        "q1,007,1,0.8,'=Ann,'=Anna",
        "q1,7,1,0.8,'=Ann,'=Anne",
        "q2,8,1,0.6666666666666666,Rob,Bob",
    ]
    index = ub.load("people.index")
    assert index.within("Rob")["match"].to_list() == [3]
    with pytest.raises(ub.UsageError, match="names its items by 'id'"):
        index.add("Rod")


def test_searching_an_index_that_python_saved(unbraid):
    for items in (["kitten"], [b"kitten"]):
        ub.EditIndex(items, max_edits=1).save("saved.index")
        assert "[b>k]itten" in unbraid("search saved.index typos.txt --edits").out


def test_approximate_reports_its_recall(unbraid):
    pages = naive.families(Random(0), "ACGT", 400, [700], edits=15, founders=100)
    Path("pages.txt").write_text("\n".join(pages))
    said = unbraid("join pages.txt --max-edits 40 --approximate --json")
    assert "Recall is about 100.0%" in said.err
    assert json.loads(said.out)["recall"] == 1


@pytest.mark.parametrize(
    "name", ["empty.txt", "empty.csv", "header.csv", "empty.jsonl", "empty.fa"]
)
def test_nothing_to_work_on(unbraid, name):
    Path(name).write_text("text\n" if name == "header.csv" else "")
    assert unbraid(f"join {name} --max-edits 1").out.startswith("0 pairs among 0 items")
    assert unbraid(f"join {name} --max-edits 1 -o -").out.startswith("left,right,distance,")
    unbraid(f"index {name} --max-edits 1 -o empty.index")
    assert unbraid("search empty.index typos.txt --nearest 2 --edits").out.startswith("0 of 3")


def test_text_stays_text_on_the_terminal(unbraid):
    Path("codes.txt").write_text("[red]\x1b[2Ja\n[red]\x1b[2Jb\n")
    shown = unbraid("join codes.txt --max-edits 1 --edits").out
    assert "\x1b" not in shown
    assert r"[red]\x1b[2Ja" in shown


def test_too_many_pairs_leave_no_file(unbraid):
    assert "--max-pairs" in unbraid("join words.txt --max-edits 9 --max-pairs 3 -o out.csv", 2).err
    assert not list(Path().glob("*out.csv*"))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("join words.txt", "Give a cutoff"),
        ("join words.txt --max-edits -1", "0 or more"),
        ("join words.txt --min-similarity 90", "between 0 and 1"),
        ("join words.txt --max-edits 1 --min-similarity 0.9", "not both"),
        ("join words.txt --max-edits 1 -o words.txt", "also an input"),
        ("join words.txt --max-edits 1 --text name", "no column 'name'"),
        ("join - - --max-edits 1", "standard input"),
        ("join people.csv --max-edits 1 --id key", "no column 'key'"),
        ("index words.txt -o -", "give -o a path"),
        ("search words.txt typos.txt", "not an unbraid model"),
        ("search free.index typos.txt", "no cutoff"),
        ("search free.index typos.txt --nearest 0", "1 or more"),
        ("search free.index free.index --nearest 1", "saved model or index"),
    ],
)
def test_mistakes(unbraid, line, cause):
    ub.EditIndex(["a"]).save("free.index")
    assert cause in unbraid(line, 2).err
