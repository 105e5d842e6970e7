import bz2
import gzip
import lzma

import numpy as np
import pandas as pd
import polars as pl
import pytest

from unbraid import InputError, LimitError, UsageError
from unbraid.io import input_file, text_table
from unbraid.io.columns import free_name, pick_column, require_column
from unbraid.io.compression import zstd
from unbraid.io.formats import open_table
from unbraid.io.tape import Tape
from unbraid.templates import line_ends

LOG = (
    b"2024-03-01 10:00:00 ERROR failed \xff\x00\x1b[31m\r\n    at a.b(C.java:1)\r\n\r\n"
    b"2024-03-01 10:00:02 INFO fine"
)


@pytest.fixture
def opened(tmp_path):
    def open_(name, content, **options):
        (tmp_path / name).write_bytes(content)
        return open_table(tmp_path / name, **options)

    return open_


@pytest.mark.parametrize("module", [gzip, lzma, zstd, bz2])
def test_compression_is_known_by_content_and_damage_is_named(opened, module):
    packed = module.compress(b"a,b\n1,2\n") + module.compress(b"3,4\n")
    assert opened("in.CSV", packed).read().rows() == [("1", "2"), ("3", "4")]
    with pytest.raises(InputError, match="damaged or cut short"):
        opened("cut.csv.gz", packed[:-5]).read()
    with pytest.raises(InputError, match="damaged or cut short"):
        opened("more.csv", packed + b"5,6 and what else was added\n").read()


@pytest.mark.parametrize(
    ("module", "filler"),
    [(gzip, bytes(4)), (lzma, bytes(100_000)), (zstd, b"\x50\x2a\x4d\x18\2\0\0\0ab")],
    ids=range(3),
)
def test_padding_between_compressed_parts_loses_nothing(opened, module, filler):
    parts = [module.compress(part) + filler for part in (b"a,b\n", b"", b"1,2\n" * 500_000)]
    assert len(opened("in.csv", b"".join(parts)).read()) == 500_000


@pytest.mark.parametrize(
    ("name", "content", "format"),
    [
        ("export", b"time,message\n1,hi\n", "csv"),
        ("export.txt", b"Time\tEvent\n1,5\ta\n", "tsv"),
        ("export", b'{"a": 1}\n{"a": 2}\n', "jsonl"),
        ("names.txt", b"Smith, Jo\nLee, Al\n", "lines"),
        ("app.log.1", b'{"a": 1}\n', "log"),
        ("audit", b"2024-03-01,user,bob\n2024-03-02,user,al\n", "lines"),
    ],
)
def test_format_when_the_name_says_nothing(opened, name, content, format):
    assert opened(name, content).format == format


@pytest.mark.parametrize("end", ["", "\n", "\n\n \n"])
def test_lines_keep_inner_blanks_and_lose_only_their_ends(opened, end):
    table = opened("in.txt", f"\ufeff a \r\n\nм\n😀{end}".encode())
    assert table.read().rows() == [(1, " a "), (2, ""), (3, "м"), (4, "😀")]


@pytest.mark.parametrize("chunk", [7, 1 << 20])
def test_a_log_is_copied_byte_for_byte_on_either_pass(opened, tmp_path, monkeypatch, chunk):
    monkeypatch.setattr(input_file, "CHUNK_BYTES", chunk)
    table = opened("in.log", LOG, format="log")
    table.expect_second_pass(all_columns=True)
    first = table.read()
    assert first["line"].to_list() == [1, 4]
    assert first["text"][0].endswith("\ufffd\x00\x1b[31m\r\n    at a.b(C.java:1)")
    assert table.read().equals(first)
    with table.copier(tmp_path / "copy.log.gz") as copy:
        for block in table.blocks():
            copy(block, np.ones(len(block), bool))
    assert gzip.decompress((tmp_path / "copy.log.gz").read_bytes()) == LOG


def test_every_pass_sees_the_file_as_it_was_opened(opened, tmp_path):
    table = opened("in.txt", b"a\nb\n")
    with (tmp_path / "in.txt").open("ab") as file:
        file.write(b"c\n")
    assert table.read()["text"].to_list() == ["a", "b"]
    (tmp_path / "in.txt").write_bytes(b"a")
    with pytest.raises(InputError, match="shrank"):
        table.read()


def test_an_endless_line_is_refused(opened, monkeypatch):
    monkeypatch.setattr(text_table, "MAX_RECORD_BYTES", 1 << 20)
    with pytest.raises(LimitError, match="over 1 MB"):
        opened("in.txt.gz", gzip.compress(b"x" * (8 << 20))).read()


@pytest.mark.parametrize("format", ["log", "lines", "csv", "jsonl"])
def test_endless_blank_lines_are_refused(opened, monkeypatch, format):
    monkeypatch.setattr(line_ends, "MAX_RECORD_LINES", 1000)
    with pytest.raises(LimitError, match="over 1,000 lines"):
        opened("in", b'{"a":1,"b":2}\n' * 2 + b"\n" * 5000, format=format).read()


def test_parquet_keeps_its_types_in_a_copy(opened, tmp_path):
    frame = pl.DataFrame({"id": ["007", "7", None], "n": [[1], [], [2, 3]]})
    frame.write_parquet(tmp_path / "plain.parquet")
    table = opened("packed", gzip.compress((tmp_path / "plain.parquet").read_bytes()))
    with table.copier(tmp_path / "copy.parquet") as copy:
        for block in table.blocks():
            copy(block, np.array([True, False, True]))
    assert pl.read_parquet(tmp_path / "copy.parquet").equals(frame[[0, 2]])


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("in.parquet", b"a,b\n", {}, "not Parquet"),
        ("in.xlsx", b"PK\x03\x04", {}, "save it as CSV"),
        ("in.csv", "time,event\n1,a\n".encode("utf-16-le"), {}, "--encoding utf-16"),
        ("in.csv", b"", {"encoding": "klingon"}, "Unknown encoding"),
        ("in.csv", b"", {"encoding": "zip"}, "Unknown encoding"),
        ("in.log", bytes(range(256)) * 20, {}, "is not text"),
        ("in.csv", b"", {"format": "xml"}, "Unknown format"),
        ("System.evtx", b"ElfFile\0" + bytes(5000), {}, "Event Viewer"),
        ("in.log.gz", gzip.compress(gzip.compress(b"a")), {}, "compressed twice"),
        ("in.parquet.gz", gzip.compress(bytes(5000)), {}, "not Parquet"),
    ],
    ids=range(10),
)
def test_refusals(opened, name, content, options, message):
    with pytest.raises((InputError, UsageError), match=message):
        opened(name, content, **options)


def test_pandas_needs_no_pyarrow():
    frame = pd.DataFrame(
        {
            "text": ["a", None],
            "kind": pd.Categorical(["x", "y"]),
            3: pd.array([1, None], "Int64"),
            "time": pd.to_datetime(["2024-03-01T00:00:01+01:00", None]),
        }
    )
    read = open_table(frame).read()
    assert read.drop("time").rows() == [("a", "x", 1), (None, "y", None)]
    assert read["time"].dt.epoch("s").to_list() == [1709247601, None]


def test_columns_are_picked_by_usual_name_or_option():
    assert pick_column(["Date", "@Timestamp"], "time") == "@Timestamp"
    assert pick_column(["id"], "id") is None
    assert pick_column(["My Col"], "event", "my_col") == "My Col"
    assert require_column(["only"], "text") == "only"
    assert free_name("source", ["Source", "unbraid_source"]) == "unbraid_unbraid_source"
    with pytest.raises(InputError, match="Both 'msg' and 'message'"):
        pick_column(["msg", "message"], "message")
    with pytest.raises(InputError, match="--text; the columns are 'a', 'b'"):
        require_column(["a", "b"], "text")
    with pytest.raises(UsageError, match="no column 'c'"):
        pick_column(["a", "b"], "event", "c")


def test_a_tape_reads_back_after_moving_to_disk():
    tape, values = Tape(np.int64), np.arange(1_000_000)
    for part in np.array_split(values, 7):
        tape.append(part)
        assert tape[0:3].tolist() == [0, 1, 2]
    assert np.array_equal(tape[5:2_000_000], values[5:])
