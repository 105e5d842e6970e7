"""Files as people save them, through every command that reads them."""

import csv
import gzip
import html
import io
import json
import os
import random
import sys
import unicodedata
from pathlib import Path

import polars as pl
import pytest

from unbraid.cli.main import run
from unbraid.io.formats import open_table

# `{}` is the file that is put to the test. A command that saves a model is judged by its use.
COMMANDS = {
    "split": "split {}",
    "cases": "cases {} --case case",
    "index": "index {} --max-edits 2 -o new.model; search new.model ../clean.csv",
    "search": "search ../index.model {}",
    "join": "join {} --max-edits 1",
    "dedup": "dedup {}",
    "learn": "learn {} -o new.model; score ../clean.csv --model new.model",
    "score": "score {} --model ../profiles.model",
    "identify": "identify {} --model ../profiles.model",
    "spam learn": "spam learn --spam {} --ham ../ham.csv -o new.model;"
    " spam score ../clean.csv --model new.model",
    "spam score": "spam score {} --model ../spam.model",
}
ON_LOGS = {
    "split": "split {}",
    "cases": "cases {} --case-pattern (r[0-9]+)",
    "learn": "learn {} --length 6 -o new.model; score ../clean.log --model new.model",
    "score": "score {} --length 6",
}
ON_LINES = {name: COMMANDS[name] for name in ("split", "index", "search", "join", "dedup")}
ON_LINES |= {name: ON_LOGS[name].replace(".log", ".txt") for name in ("learn", "score")}
# Where a row is and how it is spelled are the file's own.
PLACES = r"^(.*(line|time|text|message)|path)$"

USERS = ["007", "7", "NA"]
STEPS = ["café opened for order {}", "stock checked in aisle {}", "parcel {} sent"]
CODE = ["<script>alert(1)</script>", "=1+1", "[red]hot[/red] \x1b[2J", "../x"]


def orders(steps=STEPS, users=USERS):
    rng = random.Random(0)
    messages = [(order, step) for order in range(24) for step in steps]
    return [
        {
            "time": f"2024-03-25 10:{row // 60:02}:{row % 60:02}",
            "user": users[order % len(users)],
            "session": f"s{order}",
            "case": f"r{order}" if order < 18 else "",
            "message": step.format(rng.randrange(10, 40)),
        }
        for row, (order, step) in enumerate(messages)
    ]


def as_csv(rows, **dialect):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), lineterminator="\n", **dialect)
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


ROWS = orders()
TABLE = as_csv(ROWS)
HEADER, BODY = TABLE.split("\n", 1)
RECORDS = [{key: value or None for key, value in row.items()} for row in ROWS]
LOG = "".join(f"{row['time']} INFO {row['message']} {row['case']}\n" for row in ROWS)
LINES = "".join(f"{row['message'].split()[0]}\n" for row in ROWS)
GERMAN = TABLE.replace(",", ";").replace("2024-03-25", "25.03.2024")

# Each is a file's name and bytes, then any options that it needs.
TABLES = {
    "Excel": ("in.csv", f"\ufeffOrders;;\n\n{GERMAN};;;;\n".replace("\n", "\r\n").encode()),
    "by hand": ("IN.CSV", f"{HEADER.upper()}\n\n{BODY}".replace(",", ", ").rstrip().encode()),
    "PowerShell": ("in.tsv", as_csv(ROWS, delimiter="\t").replace("\n", "\r\n").encode("utf-16")),
    "old Windows": ("in.csv", TABLE.encode("cp1252"), "--encoding", "cp1252"),
    "Mac": ("in.csv.gz", gzip.compress(unicodedata.normalize("NFD", TABLE).encode())),
    "JSON Lines": ("in.jsonl", "\r\n".join(map(json.dumps, RECORDS)).encode()),
    "JSON": ("in.json", json.dumps(RECORDS, indent=2).encode()),
}
TEXTS = {
    "Windows": lambda text: text.replace("\n", " \r\n").encode("utf-16"),
    "edited": lambda text: f"\ufeff{unicodedata.normalize('NFD', text)}\n\n".encode(),
    "old Mac": lambda text: gzip.compress(text.replace("\n", "\r").encode()),
}


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """The clean files, and the models that are learned from them."""
    folder = tmp_path_factory.mktemp("ordinary")
    ham = as_csv(orders(["see you at {}", "minutes of meeting {}"]))
    for name, text in {"clean.csv": TABLE, "clean.log": LOG, "clean.txt": LINES}.items():
        (folder / name).write_text(text, "utf-8")
    (folder / "ham.csv").write_text(ham, "utf-8")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        for line in (
            "index clean.csv --max-edits 2 -o index.model",
            "learn clean.csv -o profiles.model",
            "spam learn --spam clean.csv --ham ham.csv -o spam.model",
        ):
            assert run(line.split()) == 0
    return folder


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(home, monkeypatch):
    folder = home / f"test-{len(list(home.iterdir()))}"
    folder.mkdir()
    monkeypatch.chdir(folder)


def status_of(command, name, content, *options, ending=("-o", "out.parquet")):
    Path(name).write_bytes(content)
    first, *rest = (part.split() for part in command.format(name).split(";"))
    if not rest:
        return run([*first, *options, *ending])
    return run([*first, *options]) or run([*rest[0], *ending])


def result_of(command, *file):
    assert status_of(command, *file) == 0
    frame = pl.read_parquet("out.parquet").rename(str.lower)
    frame = frame.with_columns(pl.col(pl.String).str.normalize("NFC"))
    return frame.select(pl.exclude(PLACES)).to_dicts()


@pytest.mark.parametrize("command", COMMANDS.values(), ids=COMMANDS)
def test_a_table_as_people_save_it_gives_the_clean_result(command):
    clean = result_of(command, "in.csv", TABLE.encode())
    assert clean
    for form, file in TABLES.items():
        assert result_of(command, *file) == clean, form


@pytest.mark.parametrize("command", ON_LOGS.values(), ids=ON_LOGS)
def test_a_log_as_people_save_it_gives_the_clean_result(command):
    clean = result_of(command, "in.log", LOG.encode())
    assert clean
    for form, save in TEXTS.items():
        assert result_of(command, "in.log.1", save(LOG)) == clean, form


@pytest.mark.parametrize("command", ON_LINES.values(), ids=ON_LINES)
def test_lines_as_people_save_them_give_the_clean_result(command):
    command = command.replace(".csv", ".txt")
    clean = result_of(command, "in.txt", LINES.encode())
    for form, save in {**TEXTS, "Windows": lambda text: text.encode("utf-16")}.items():
        assert result_of(command, "in.txt", save(LINES)) == clean, form


@pytest.mark.parametrize("command", [*COMMANDS.values(), "inspect {}"], ids=[*COMMANDS, "inspect"])
def test_an_unreadable_file_gets_its_cause_and_remedy(command, capsys):
    for name, content, words in [
        ("in.csv", TABLE.encode("cp1252"), ["line 2", "--encoding"]),
        ("in.xlsx", b"PK\x03\x04" + bytes(30), ["zip archive", "unpack"]),
        ("in.csv.gz", gzip.compress(TABLE.encode())[:-20], ["cut short"]),
    ]:
        assert status_of(command, name, content, "--quiet", ending=()) == 2
        (message,) = capsys.readouterr().err.splitlines()
        assert all(word in message for word in [name, *words]), message


@pytest.mark.parametrize("name", ["split", "cases", "dedup", "score", "identify", "join"])
def test_ids_that_look_like_numbers_or_nulls_stay_as_they_are(name):
    command = COMMANDS[name] + " --id user" * (name == "join")
    assert status_of(command, "in.csv", TABLE.encode(), ending=("-o", "out.csv")) == 0
    with Path("out.csv").open(encoding="utf-8") as table:
        ids = {row["left" if name == "join" else "user"] for row in csv.DictReader(table)}
    assert ids <= set(USERS) if name == "identify" else ids == set(USERS)


@pytest.mark.parametrize("command", ON_LOGS.values(), ids=ON_LOGS)
def test_stray_bytes_do_not_stop_a_log(command):
    stray = LOG.encode().replace(b"INFO", b"\x1b[32mINFO\x1b[0m").replace(b"aisle", b"ai\0sle")
    clean = result_of(command, "in.log", LOG.encode())
    assert result_of(command, "in.log", stray) == [pytest.approx(row, abs=0.01) for row in clean]
    assert result_of(command, "in.log", LOG.encode("cp1252"))


@pytest.mark.parametrize(
    "command",
    ["split {} --keep 0 -o copy.log", "dedup {} --max-edits 0 --unique copy.log"],
)
def test_stray_bytes_come_back_as_they_were(command):
    log = b"".join(b"10:00:%02d \x1b[1mcaf\xe9 \0%d\r\n" % (n, n) for n in range(20))
    assert status_of(command, "in.log", log, ending=()) == 0
    assert Path("copy.log").read_bytes() == log


@pytest.mark.parametrize("command", ON_LINES.values(), ids=ON_LINES)
def test_stray_bytes_do_not_stop_a_log_of_single_words(command):
    marked = result_of(command, "in.log", LINES.replace("é", "\ufffd").encode())
    assert result_of(command, "in.log", LINES.encode("cp1252")) == marked


def test_a_stack_trace_is_compared_and_kept_with_its_record():
    first = b"10:00:00 ERROR disk is full\n  at Main.run\n"
    other = b"10:00:01 ERROR no route to the host\n  at Main.run\n"
    assert status_of("dedup {} --unique copy.log", "in.log", first + other + first, ending=()) == 0
    assert Path("copy.log").read_bytes() == first + other


@pytest.mark.parametrize("table", [b"n;Firm\n1;ab\n2;cd\n3;ab\n", b"firm\nab\ncd\nab\n"])
def test_a_picked_column_marks_a_table_whose_name_does_not(table):
    assert [row["group"] for row in result_of("dedup {} --text firm", "in", table)] == [0, 1, 0]
    assert [row["firm"] for row in result_of("split {} --event firm", "in", table)] == [
        "ab", "cd", "ab"
    ]  # fmt: skip


@pytest.mark.parametrize("name", [*COMMANDS, "inspect"])
def test_text_that_looks_like_code_stays_text(name, capsys):
    command = COMMANDS.get(name, "inspect {}")
    table = as_csv(orders([f"{text} {{}}" for text in CODE], users=CODE)).encode()
    has_page = name in ("split", "cases", "dedup", "score")
    assert status_of(command, "in.csv", table, ending=["--report", "page.html"] * has_page) == 0
    shown = "".join(capsys.readouterr())
    assert "\x1b" not in shown
    assert "hot" not in shown or "[red]hot" in shown
    if has_page:
        page = Path("page.html").read_text("utf-8")
        assert "<script>alert" not in page
        assert "alert" not in page or "<script>alert" in html.unescape(page)
    if name != "inspect":
        assert status_of(command, "in.csv", table, ending=("-o", "out.csv")) == 0
        with Path("out.csv").open(encoding="utf-8") as result:
            assert not any(cell.startswith("=") for row in csv.reader(result) for cell in row)
    if name in ("split", "cases", "dedup"):
        assert set(open_table("out.csv").read()["user"]) == set(CODE)


NOTHING = [
    ("in.csv", ""),
    ("in.log", ""),
    ("in.jsonl", "\n"),
    ("in.json", "[]"),
    ("in.csv", f"{HEADER}\n"),
    ("in.csv", f"{HEADER}\n{BODY.splitlines()[0]}\n"),
    ("in.csv", as_csv(orders(["same"])[:5])),
]


@pytest.mark.parametrize("command", [*COMMANDS.values(), "inspect {}"], ids=[*COMMANDS, "inspect"])
def test_nothing_to_work_on_gets_a_plain_statement(command, capsys):
    for name, text in NOTHING:
        status = status_of(command, name, text.encode(), "--quiet", ending=())
        out, err = capsys.readouterr()
        assert (status, bool(out)) == (0, True) or (status, err.count("\n")) == (2, 1), err


@pytest.mark.parametrize("command", COMMANDS.values(), ids=COMMANDS)
def test_a_closed_pipe_ends_the_command_quietly(command, capsys, monkeypatch):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "w") as stdout, monkeypatch.context() as patch:  # noqa: PTH123
        patch.setattr(sys, "stdout", stdout)
        ending = ("-o", "-")
        assert status_of(command, "in.csv", TABLE.encode(), "--quiet", ending=ending) == 141
    assert "unbraid:" not in capsys.readouterr().err
