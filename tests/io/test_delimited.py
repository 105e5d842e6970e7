import csv
import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from unbraid import InputError
from unbraid.io import input_file
from unbraid.io.delimited.cells import Cells
from unbraid.io.formats import open_table

CLEAN = "time,event,user\n1,open,007\n2,read,7\n3,close,NA\n"
ROWS = [("1", "open", "007"), ("2", "read", "7"), ("3", "close", "NA")]
SAVED_AS = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "title": "Report, March\n\n" + CLEAN.replace(",", ";"),
    "padded title": "Report,,\n,,\n" + CLEAN,
    "details": "User,bob,admin\nExported,today,noon\n\n" + CLEAN,
    "groups": "When,What,\n" + CLEAN,
    "hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "blank rows": CLEAN.replace("\n2", "\n\n  \n,,\n2") + ",,\n\n",
    "padded header": CLEAN.replace("time,event,user", " time ,event ,user "),
    "spaces after commas": CLEAN.replace(",", ", ").replace("read", '"read"'),
    "aligned": "time | event | user\n1    | open  | 007\n2    | read  | 7  \n3    | close | NA\n",
    "code fence": f"```csv\n{CLEAN}```\n",
    "joined files": CLEAN.replace("\n2", "\n\ufefftime,event,user\n2") + "time,event,user\n",
    "trailing commas": CLEAN.replace("\n", ",\n"),
    "all quoted": '"' + CLEAN.replace(",", '","').replace("\n", '"\n"')[:-1],
}


def table_of(tmp_path, content, **options):
    path = tmp_path / "in.csv"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return open_table(path, **options)


@pytest.mark.parametrize("chunk", [5, 1 << 20])
@pytest.mark.parametrize("form", SAVED_AS)
def test_a_table_as_people_save_it_reads_clean_and_copies_exactly(
    tmp_path, monkeypatch, form, chunk
):
    monkeypatch.setattr(input_file, "CHUNK_BYTES", chunk)
    table = table_of(tmp_path, SAVED_AS[form])
    assert table.columns == ["time", "event", "user"]
    assert table.read().rows() == ROWS
    with table.copier(tmp_path / "copy.csv") as copy:
        for block in table.blocks():
            copy(block, np.ones(len(block), bool))
    assert (tmp_path / "copy.csv").read_bytes() == SAVED_AS[form].encode()


@settings(derandomize=True, deadline=None)
@given(st.lists(st.lists(st.text('a é,"\n\r', max_size=5), min_size=2, max_size=4), max_size=5))
def test_cells_agree_with_the_standard_library(rows):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    cells = Cells.of(np.frombuffer(bytearray(text.getvalue().encode()), np.uint8), ",")
    assert [cells.row(at) for at in range(len(cells))] == rows


def test_missing_is_not_empty(tmp_path):
    assert table_of(tmp_path, 'a,b\n1,""\n2,\n3\n').read()["b"].to_list() == ["", None, None]
    assert table_of(tmp_path, 'a\n""\n\nx\n').read()["a"].to_list() == ["", None, "x"]


def test_a_writer_that_quotes_every_cell_has_no_other_way_to_say_missing(tmp_path):
    quoted = '"a","b"\n"1",""\n\n"2","x"\n'
    assert table_of(tmp_path, quoted).read()["b"].to_list() == [None, "x"]
    assert table_of(tmp_path, f'{quoted}"3",\n').read()["b"].to_list() == ["", "x", None]


def test_stray_quotes_are_text(tmp_path):
    table = table_of(tmp_path, 'id,message\n1,5" disk\n2,"GET /" 200\n3,"two\nlines"\n4,end\n')
    assert table.read()["message"].to_list() == ['5" disk', '"GET /" 200', "two\nlines", "end"]
    assert np.concatenate([block.lines for block in table.blocks()]).tolist() == [2, 3, 4, 6]


def test_quotes_in_a_tsv_are_text_if_its_writer_plainly_used_none(tmp_path):
    messages = ['"open', "plain", 'shut"', "end"]
    bare = "id\tmessage\n" + "".join(f"1\t{message}\n" for message in messages)
    assert table_of(tmp_path, bare, format="tsv").read()["message"].to_list() == messages
    quoted = 'id\tmessage\n1\t"failed\n\tat a.b"\n2\tend\n'
    assert table_of(tmp_path, quoted, format="tsv").read()["message"][0] == "failed\n\tat a.b"


def test_event_viewer_leaves_its_messages_unnamed(tmp_path):
    export = 'Level,Date and Time,Source,Event ID,Task Category\nError,1,disk,7,None,"bad, block"\n'
    assert table_of(tmp_path, export).read()["Message"].to_list() == ["bad, block"]


def test_unnamed_and_repeated_columns_are_kept(tmp_path):
    table = table_of(tmp_path, ",a,a,^a.*$\n0,1,2,3\n")
    assert table.read().to_dicts() == [{"column_1": "0", "a": "1", "a_3": "2", "^a.*$": "3"}]


def test_values_that_are_usual_names_are_not_the_header(tmp_path):
    assert table_of(tmp_path, "left,right\ntime,user\ncat,dog\n").columns == ["left", "right"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b\n1,2\n1,caf\xe9\n".encode("cp1252"), "line 3 is not valid UTF-8.*--encoding"),
        ("a,caf\xe9\n1,2\n".encode("cp1252"), "line 1 is not valid UTF-8"),
        ('a,b\n1,2\n3,"open\n5,6\n', "line 3 opens a quote"),
        ("a,b\n" + "1,2\n" * 300_000 + "1,2,3\n", "line 300002 has 3 cells"),
        ("a,b\n1,2\n1,2\n1,2,3\n", "line 4 has 3 cells"),
        ("name\nSmith, Jo\nLee, Al\nKim, Bo\n", "line 2 has 2 cells"),
        ("a," * 100_000, "over 20,000 columns"),
        ('a, "b\n1, 2\n', "no header row; check for an open quote"),
    ],
    ids=range(8),
)
def test_errors_name_the_line(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        table_of(tmp_path, content).read()


@pytest.mark.parametrize(
    ("codec", "mark", "stated"),
    [("cp1252", "", "cp1252"), ("utf-16-le", "\ufeff", None), ("utf-16-be", "\ufeff", "utf-16")],
)
def test_other_encodings_are_read_and_written_back(tmp_path, codec, mark, stated):
    table = table_of(tmp_path, f"{mark}a,b\r\n1,café\r\n2,€\r\n".encode(codec), encoding=stated)
    assert table.read()["b"].to_list() == ["café", "€"]
    with table.copier(tmp_path / "copy.csv") as copy:
        for block in table.blocks():
            copy(block, (block.column("a") == "2").to_numpy())
    assert (tmp_path / "copy.csv").read_bytes() == f"{mark}a,b\r\n2,€\r\n".encode(codec)


@pytest.mark.parametrize(("content", "columns"), [("", []), ("\n\n", []), ("a,b", ["a", "b"])])
def test_nothing_to_read(tmp_path, content, columns):
    frame = table_of(tmp_path, content).read()
    assert (frame.columns, len(frame)) == (columns, 0)
