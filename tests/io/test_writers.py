import json
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from unbraid import UsageError
from unbraid.io.delimited.formulas import guarded, unguarded
from unbraid.io.formats import open_table
from unbraid.io.output_file import check_outputs
from unbraid.io.writers import table_writer, write_table

TEXTS = ["=1+1", "-5", "+1e3", "-x", "@a", "'=q", "'-5", "it's", "007", "", None, 'a,"b"\nc']
NAMES = ["t.csv", "t.tsv", "t.jsonl", "t.parquet", "t.csv.gz", "t.jsonl.zst", "t.parquet.xz"]


@pytest.mark.parametrize("name", NAMES)
def test_every_format_reads_back_what_was_written(tmp_path, name):
    frame = pl.DataFrame({"=text": TEXTS, "other": "x"})
    with table_writer(tmp_path / name) as writer:
        for part in (frame.clear(), frame[:5], frame[5:]):
            writer.write(part)
    assert open_table(tmp_path / name).read().equals(frame)


def test_csv_guards_formulas_but_not_numbers(tmp_path):
    write_table(pl.DataFrame({"a": TEXTS[:5], "b": -1}), tmp_path / "t.csv")
    lines = (tmp_path / "t.csv").read_text().split()
    assert lines == ["a,b", "'=1+1,-1", "-5,-1", "+1e3,-1", "'-x,-1", "'@a,-1"]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.text("'=-+@1.ea", max_size=4)))
def test_the_guard_is_undone_exactly(texts):
    assert unguarded(guarded(pl.Series(texts, dtype=pl.String))).to_list() == texts


def test_text_formats_take_nested_and_binary_columns(tmp_path):
    frame = pl.DataFrame({"a": [[{"b": b"\xff", "c": '"'}], None], "d": [b"\xff", b"a"]})
    for name in ("t.csv", "t.jsonl"):
        write_table(frame, tmp_path / name)
        rows = open_table(tmp_path / name).read().rows()
        assert rows == [('[{"b":"ff","c":"\\""}]', "ff"), (None, "61")]


def test_json_records_keep_their_own_text_and_their_columns(tmp_path):
    (tmp_path / "in.jsonl").write_text('{"n": 1.50, "deep": {"a": []}} \n{ }\n{"source": "x"}\n')
    with table_writer(tmp_path / "out.jsonl") as writer:
        for block in open_table(tmp_path / "in.jsonl").blocks():
            writer.write_beside(block, pl.DataFrame({"source": [0] * len(block)}))
    lines = (tmp_path / "out.jsonl").read_text().splitlines()
    assert lines[0] == '{"n": 1.50, "deep": {"a": []},"unbraid_source":0}'
    assert list(map(json.loads, lines[1:])) == [
        {"unbraid_source": 0},
        {"source": "x", "unbraid_source": 0},
    ]


@pytest.mark.parametrize("name", NAMES)
def test_a_failure_leaves_the_earlier_file(tmp_path, name):
    def fail_midway():
        with table_writer(tmp_path / name) as writer:
            writer.write(pl.DataFrame({"a": [1]}))
            raise KeyboardInterrupt

    (tmp_path / name).write_text("earlier")
    with pytest.raises(KeyboardInterrupt):
        fail_midway()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("format", ["csv", "jsonl", "parquet"])
def test_a_full_disk_is_an_ordinary_error(format):
    full = pytest.raises(OSError, match="No space")
    with full, table_writer(Path("/dev/full"), format) as writer:
        writer.write(pl.DataFrame({"a": range(100_000)}))


def test_outputs_are_checked_before_the_work(tmp_path):
    source, link, new = tmp_path / "in.csv", tmp_path / "link.csv", tmp_path / "new.csv"
    source.touch()
    link.symlink_to(source)
    check_outputs([new, None, Path("-")], [source])
    for outputs, message in [
        ([link], "also an input"),
        ([new, new], "two outputs"),
        ([tmp_path], "is a folder"),
        ([new / "x.csv"], "no folder"),
    ]:
        with pytest.raises(UsageError, match=message):
            check_outputs(outputs, [source])
