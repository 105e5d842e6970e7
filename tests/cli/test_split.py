import json
from collections import Counter
from pathlib import Path

import polars as pl
import pytest

import unbraid as ub
from unbraid.cli.main import run

EXAMPLE = Path(__file__).parents[2] / "examples" / "app.log"
MIXED = ub.datasets.mixture(6000, sources=2, symbols=8, rates=[0.6, 0.4], seed=3)
TABLE = pl.DataFrame({"id": "007", "event": [f"E{n}" for n in MIXED.symbols], "note": "=1+1"})


@pytest.fixture
def unbraid(tmp_path, monkeypatch, capsys):
    """Run a command line in an empty folder, and give its output."""
    monkeypatch.chdir(tmp_path)
    Path("app.log").write_bytes(EXAMPLE.read_bytes())
    TABLE.write_csv("in.csv", separator=";", line_terminator="\r\n")

    def run_(line, status=0):
        assert run(line.split()) == status, capsys.readouterr().err
        return capsys.readouterr()

    return run_


def lines_of(*paths):
    return Counter(line for path in paths for line in Path(path).read_bytes().splitlines(True))


def test_the_summary_opens_with_the_finding(unbraid):
    out, err = unbraid("split in.csv")
    assert out.startswith("2 sources in 6,000 events, told apart by the order of events")
    assert "source 1  " in out
    assert err == "Reading symbols from the column 'event', with no times.\n"


def test_json_is_the_python_summary(unbraid):
    out, err = unbraid("split app.log --json -q -o out.parquet")
    result = ub.split(Path("app.log"))
    assert (json.loads(out), err) == (result.summary(), "")
    assert pl.read_parquet("out.parquet").equals(result.to_frame())
    for source in json.loads(out)["sources"]:
        assert source["events"] == (result.labels == source["source"]).sum()
        assert source["events"] == sum(workflow["events"] for workflow in source["workflows"])


def test_the_table_carries_the_inputs_columns(unbraid):
    table = pl.read_csv(unbraid("split in.csv -o -").out.encode(), infer_schema=False)
    assert table.columns == ["id", "event", "note", "source", "workflow", "confidence"]
    assert (set(table["id"]), set(table["note"])) == ({"007"}, {"'=1+1"})
    assert table["source"].cast(int).to_list() == list(MIXED.labels)


def test_a_table_made_from_a_log_splits_like_the_log(unbraid):
    unbraid("split app.log -o once.csv")
    unbraid("split once.csv -o twice.csv")
    twice = pl.read_csv("twice.csv")
    assert twice["source"].to_list() == twice["unbraid_source"].to_list()


def test_every_line_lands_in_one_file_and_earlier_sources_go(unbraid):
    with Path("app.log").open("ab") as log:
        log.write(b"stray \xff\x00\x1b[31m byte\r\n\n")
    Path("parts").mkdir()
    Path("parts/source-99.log").write_text("from an earlier split")
    Path("parts/notes.txt").write_text("")
    count = len(json.loads(unbraid("split app.log --out-dir parts --json").out)["sources"])
    names = {path.name for path in Path("parts").iterdir()}
    assert names == {"notes.txt", *(f"source-{n}.log" for n in range(count))}
    assert lines_of(*Path("parts").iterdir()) == lines_of("app.log")


def test_keep_and_drop_are_complements(unbraid):
    kept = json.loads(unbraid("split app.log --keep 0.0 1 -o kept.log --json").out)
    unbraid("split app.log --drop 0.0,1 -o rest.log")
    assert lines_of("kept.log", "rest.log") == lines_of("app.log")
    first, second = kept["sources"][:2]
    assert kept["kept"] == first["workflows"][0]["events"] + second["events"]
    assert kept["kept"] == len(ub.read_events("kept.log", format="log"))


@pytest.mark.parametrize("name", ["in.csv", "in.jsonl", "in.parquet"])
def test_a_reduced_table_keeps_its_own_format(unbraid, name):
    writers = {
        "in.csv": lambda frame, path: frame.write_csv(path, separator=";", line_terminator="\r\n"),
        "in.jsonl": pl.DataFrame.write_ndjson,
        "in.parquet": pl.DataFrame.write_parquet,
    }
    writers[name](TABLE, name)
    writers[name](TABLE.filter(MIXED.labels == 1), "expected")
    unbraid(f"split {name} --drop 0 -o out-{name}")
    if name == "in.parquet":
        assert pl.read_parquet(f"out-{name}").equals(pl.read_parquet("expected"))
    else:
        assert Path(f"out-{name}").read_bytes() == Path("expected").read_bytes()


def test_a_model_says_what_fits_no_source(unbraid):
    unbraid("split in.csv --save m")
    known = TABLE.filter(MIXED.labels == 1)["event"][0]
    Path("new.txt").write_text(f"{known}\nnever\n")
    out, err = unbraid("split new.txt --model m -o - --out-dir parts -q")
    assert out.splitlines()[1].startswith(f"1,{known},1,")
    assert out.splitlines()[2] == "2,never,,,"
    assert "line 2 is the first" in err
    assert "1 of 2 events fit no known source" in err
    assert Path("parts/unknown.txt").read_text() == "never\n"
    assert json.loads(unbraid("inspect m --json").out)["symbols"] == 16


def test_text_stays_text_on_the_terminal(unbraid):
    Path("odd.txt").write_text("[red]x\n\x1b[2J\n:smile:\n")
    for command in ("split", "inspect"):
        out = unbraid(f"{command} odd.txt --format lines").out
        assert "\x1b" not in out
        assert all(text in out for text in ("[red]x", r"\x1b[2J", ":smile:"))


@pytest.mark.parametrize(
    ("name", "content", "header"),
    [
        ("e.log", "", "line,time,template,text,"),
        ("e.log", "\n \n", "line,time,template,text,"),
        ("e.csv", "time,message\n", "time,message,"),
        ("e.csv", "", ""),
        ("e.jsonl", "", ""),
    ],
)
def test_no_events_is_a_plain_statement(unbraid, name, content, header):
    Path(name).write_text(content)
    assert unbraid(f"split {name}").out == "There are no events to split.\n"
    assert unbraid(f"split {name} -o -").out == f"{header}source,workflow,confidence\n"
    assert json.loads(unbraid(f"inspect {name} --json").out)["events"] == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("absent.log", "absent.log: No such file"),
        (".", "Is a directory"),
        ("in.csv -o in.csv", "also an input"),
        ("in.csv --save in.csv", "also an input"),
        ("in.csv -o out.xlsx", "end it in .csv"),
        ("in.csv -o - --json", "both want stdout"),
        ("in.csv --out-dir app.log", "not a folder"),
        ("in.csv --out-dir . -o source-0.csv", "--out-dir may write"),
        ("in.csv --keep 2 -o out.csv --save m", "no source 2"),
        ("in.csv --keep 0.9 -o out.csv --out-dir parts", "workflow 0.9"),
        ("in.csv --drop noisy", "such as 1.2"),
        ("in.csv --event nope", "the columns are 'id', 'event', 'note'"),
        ("in.csv --time note", "line 2: cannot read '=1+1' as a time"),
        ("in.csv --sources 0", "sources"),
        ("in.csv --method magic", "magic"),
        ("in.csv --model app.log", "not an unbraid model"),
        ("in.csv --colour", "--colour"),
    ],
)
def test_a_mistake_is_one_line_and_writes_nothing(unbraid, options, message):
    out, err = unbraid(f"split {options} -q", status=2)
    assert (out, err.count("\n")) == ("", 1)
    assert message in err
    assert {path.name for path in Path().iterdir()} == {"app.log", "in.csv"}


def test_inspect_says_how_a_file_is_read(unbraid):
    facts = json.loads(unbraid("inspect in.csv --json").out)
    assert (facts["separator"], facts["event_column"], facts["events"]) == (";", "event", 6000)
    Path("other.csv").write_text("a,b\n1,2\n")
    assert "--event" in unbraid("inspect other.csv").out


def test_inspect_counts_sequences(unbraid):
    pytest.importorskip("dnaio")
    Path("reads.fa").write_text(">a\nAC\nGT\n>b\nTT\n")
    facts = json.loads(unbraid("inspect reads.fa --json").out)
    assert (facts["format"], facts["rows"]) == ("fasta", 2)


def test_mail_and_dna_are_not_taken_for_logs(unbraid):
    message = "From a@b.example Tue Mar  5 10:11:12 2024\nSubject: hi\n\nbody\n\n"
    Path("inbox").write_text(message * 4)
    Path("one.eml").write_text("Subject: hi\n\nbody\n")
    Path("reads.fa").write_text(">a\nACGT\n")
    Path("genome.gb").write_text("LOCUS       a\n")
    for name, format, rows in [("inbox", "mbox", 4), ("one.eml", "eml", 1)]:
        facts = json.loads(unbraid(f"inspect {name} --json").out)
        assert (facts["format"], facts["rows"]) == (format, rows)
    for name in ("inbox", "one.eml", "reads.fa", "genome.gb"):
        assert "pass --format log" in unbraid(f"split {name}", status=2).err
        assert json.loads(unbraid(f"inspect {name} --format log --json").out)["format"] == "log"
    assert "Only spam and inspect read mbox" in unbraid("split inbox --format mbox", status=2).err
    assert "genbank, mbox, eml" in unbraid("split inbox --format pdf", status=2).err


def test_inspect_lists_genbank_records(unbraid):
    pytest.importorskip("gb_io")
    locus = "LOCUS       one                        6 bp    DNA     linear   UNK 01-JAN-1980\n"
    Path("a.gb").write_text(f"{locus}ORIGIN\n        1 atgtaa\n//\n")
    facts = json.loads(unbraid("inspect a.gb --json").out)
    assert facts["first_rows"] == [{"id": "one", "bases": 6, "coding_sequences": 0}]


@pytest.mark.parametrize("data", [b"", b" \n\n", b"\xef\xbb\xbf", b"\xef\xbb\xbf\r\n"])
def test_an_empty_log_has_no_events_however_it_was_saved(unbraid, data):
    Path("empty.log").write_bytes(data)
    assert "no events" in unbraid("split empty.log").out
