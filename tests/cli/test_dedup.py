import gzip
import json
import os
from pathlib import Path
from random import Random

import polars as pl
import pytest

import unbraid as ub
from unbraid.cli.main import run
from unbraid.io import folders

EXAMPLES = Path(__file__).parents[2] / "examples"
STORY = "The harbor reopened on Monday after the storm had passed."
RETOLD = STORY.replace("Monday", "Sunday")
OTHER = "Nothing else in this collection is at all like this one."


@pytest.fixture
def unbraid(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run_(line, status=0):
        assert run(line.split()) == status, capsys.readouterr().err
        return capsys.readouterr()

    return run_


def write(files):
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())


def contents(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


RECORDS = {
    "in.jsonl": (
        "",
        [f'{{"n": 1.50, "text": "{t}", "x": {{"a": []}}}}\n' for t in (STORY, RETOLD, OTHER)],
    ),
    "in.csv": ("\ufeffId; TEXT \r\n", [f'007;"{text}"\r\n' for text in (STORY, RETOLD, "=1+\n1")]),
    "in.txt": ("", [f"{STORY}\r\n", f"{RETOLD}\n", OTHER]),
}


@pytest.mark.parametrize("name", RECORDS)
def test_unique_keeps_records_byte_for_byte(unbraid, name):
    header, records = RECORDS[name]
    write({name: header + "".join(records)})
    unbraid(f"dedup {name} --unique clean-{name} -o groups.parquet")
    assert Path(f"clean-{name}").read_bytes() == (header + records[0] + records[2]).encode()
    table = pl.read_parquet("groups.parquet")
    assert table[:, -3:].rows() == [(0, True, 1), (0, False, 55 / 57), (2, True, 1)]
    assert table.width > 4


def test_parquet_keeps_its_types(unbraid):
    frame = pl.DataFrame({"text": [STORY, RETOLD, None], "tags": [[1], [2], None]})
    frame.write_parquet("in.parquet")
    assert "1 record with no text" in unbraid("dedup in.parquet --unique out.parquet").err
    assert pl.read_parquet("out.parquet").equals(frame[[0, 2]])


def test_many_files_are_one_collection(unbraid):
    first, second = f'{{"text": "{STORY}"}}', f'{{"text": "{OTHER}", "n": 2}}\n'
    retold = f'{{"text": "{RETOLD}"}}\n'
    write({"a/1.jsonl": first, "a/2.jsonl": "", "a/README": "Notes"})
    write({"a/b/3.jsonl.gz": gzip.compress((retold + second).encode())})
    assert "leaving out" in unbraid("dedup a --unique all.jsonl -o groups.csv").err
    assert Path("all.jsonl").read_text() == f"{first}\n{second}"
    table = pl.read_csv("groups.csv")
    assert table.columns == ["text", "n", "group", "keep", "similarity", "file"]
    assert table.select("n", "group").rows() == [(None, 0), (None, 0), (2, 2)]
    unbraid("dedup a/1.jsonl a/b/3.jsonl.gz --unique clean")
    assert sorted(contents("clean")) == ["1.jsonl", "b/3.jsonl.gz"]
    assert gzip.decompress(contents("clean")["b/3.jsonl.gz"]).decode() == second


def test_files_with_different_headers_keep_every_field(unbraid):
    write({"a.csv": f"text,x\n{STORY},007\n", "b.csv": f"y,text\n1,{RETOLD}\n2,{OTHER}\n"})
    unbraid("dedup a.csv b.csv --unique out.csv")
    assert Path("out.csv").read_text() == f"text,x,y\n{STORY},007,\n{OTHER},,2\n"


def test_a_folder_is_compared_by_visible_text(unbraid):
    french = "Un café très apprécié, près de la rivière."
    kept = {
        "a.txt": f"\ufeff{STORY}\r\n".encode(),
        "f.html": f'<meta charset="iso-8859-1"><p>{french}'.encode("latin-1"),
        "g1.html": b"<img src=1.png>",
        "g2.html": b"<img src=2.png>",
        "logo.png": b"\x89PNG\0\0",
    }
    dropped = {
        "b/page.html": f"<script>run()</script><p>{RETOLD.replace('bor', '<b>bo</b>r')}</p>",
        "c.txt": STORY.encode("utf-16"),
        os.fsdecode(b"n\xffme.txt"): french,
        ".git/config": OTHER,
    }
    write({f"site/{name}": content for name, content in (kept | dropped).items()})
    unbraid("dedup site --unique clean -o groups.csv")
    assert contents("clean") == kept
    table = pl.read_csv("groups.csv").filter(keep=False)
    assert table["duplicate_of"].to_list() == ["site/a.txt", "site/a.txt", "site/f.html"]
    assert ub.dedup(Path("site"))["keep"].sum() == len(kept)


def test_a_file_that_cannot_be_read_is_kept_and_named(unbraid, monkeypatch):
    monkeypatch.setattr(folders, "MAX_DOCUMENT_BYTES", 200_000)
    french = "Un café très apprécié."
    odd = {
        "b.txt": french.encode("cp1252"),
        "c.txt": "x" * 200_001,
        "d.gz": gzip.compress(b"a")[:12],
    }
    write({f"old/{name}": content for name, content in ({"a.txt": french} | odd).items()})
    said = unbraid("dedup old --unique clean --quiet").err
    assert said.startswith("3 files could not be compared: old/b.txt is not valid UTF-8; name")
    assert contents("clean") == contents("old")
    with pytest.warns(UserWarning, match="2 files could not be compared: old/c.txt is over"):
        assert ub.dedup("old", encoding="cp1252")["group"].to_list() == [0, 0, 2, 3]


def test_damaged_pages_never_stop_a_folder(unbraid):
    random, page = Random(0), f"<html><meta charset=utf-8><p>{STORY}é<b>x</b>".encode()
    charsets = [b"utf-7", b"idna", b"hex", b"rot13", b"unicode_escape", b"undefined", b"utf-16"]
    pages = [page.replace(b"utf-8", name) + b"\\ud800+2AA-\xff" for name in charsets]
    pages += [b"<html>" + b"<div><b>" * 3000, gzip.compress(page)[:-9], b"\xff\xfe\x00\xd8a"]
    for _ in range(200):
        at = random.randrange(len(page))
        pages.append(page[:at] + random.randbytes(random.randrange(4)) + page[at + 2 :])
    write({f"site/{number}.html": content for number, content in enumerate(pages)})
    Path("site/loop").symlink_to("loop")
    for flags in ("", "--encoding cp1252", "--encoding utf-16"):
        assert json.loads(unbraid(f"dedup site --json {flags}").out)["records"] == len(pages)


def test_named_files_can_be_one_document_each(unbraid):
    write({"a.txt": f"{STORY}\n{OTHER}", "b.csv": f"{RETOLD}\n{OTHER}", "c.txt": OTHER})
    unbraid("dedup a.txt b.csv c.txt --format documents --unique clean")
    assert sorted(contents("clean")) == ["a.txt", "c.txt"]


def test_against_a_test_set(unbraid):
    write({"train.txt": f"{STORY}\n{OTHER}\n{OTHER}\n", "test.csv": f"q,a\n{RETOLD},x\n"})
    line = "dedup train.txt --against test.csv --against-text q"
    summary = json.loads(unbraid(f"{line} --json").out)
    assert (summary["kept"], summary["dropped"], summary["dropped_against"]) == (1, 2, 1)
    assert unbraid(f"{line} --only-against --unique -").out == f"{OTHER}\n{OTHER}\n"


@pytest.mark.parametrize("name", ["empty.txt", "empty.jsonl", "empty.csv", "header.csv", "folder"])
def test_nothing_to_work_on(unbraid, name):
    write({"empty.txt": "", "empty.jsonl": "", "empty.csv": "", "header.csv": "id,text\n"})
    Path("folder").mkdir()
    assert "no records" in unbraid(f"dedup {name}").out
    unbraid(f"dedup {name} -o out.csv --unique clean")
    assert "group,keep,similarity" in Path("out.csv").read_text()


def test_the_summary_leaves_control_codes_harmless(unbraid):
    write({"in.txt": "[red]é😀\x1b[2J\n" * 2})
    assert "[red]é😀\\x1b[2J" in unbraid("dedup in.txt").out


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("a.txt --unique a.txt", "also an input"),
        ("a.txt --against b.csv -o b.csv", "also an input"),
        ("a.txt --unique x.csv -o x.csv", "two outputs"),
        ("a.txt a.txt", "named twice"),
        ("missing.txt", "missing.txt"),
        ("a.txt b.csv", "b.csv: Name the text column"),
        ("a.fa", "FASTA"),
        ("a.txt docs", "only one kind"),
        ("docs --unique docs/clean", "inside the input"),
        ("docs --unique old", "not empty"),
        ("docs --unique -", "new folder"),
        ("- --format documents", "name files"),
        ("a.txt --scratch nowhere", "no folder"),
        ("a.txt -o - --unique -", "both want stdout"),
    ],
)
def test_mistakes_leave_everything_as_it_was(unbraid, line, message):
    write({"a.txt": STORY, "b.csv": "p,q\n1,2\n", "docs/a.txt": STORY, "old/a.txt": b"caf\xe9"})
    write({"a.fa": ">one\nACGT\n>two\nACGT\n"})
    before = contents(".")
    assert message in unbraid(f"dedup {line}", 2).err
    assert contents(".") == before


def test_the_example(unbraid):
    assert "3 duplicates among 7 records" in unbraid(f"dedup {EXAMPLES / 'notices'}").out
