import json
import random

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from unbraid import InputError, LimitError
from unbraid.io import input_file
from unbraid.io.formats import open_table
from unbraid.io.json.members import MAX_DEPTH, MalformedError, Members
from unbraid.io.writers import table_writer
from unbraid.templates.hashing import pack

TEXTS = st.text('a"\\\n{}[]:, é€😀\0\t/', max_size=12)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | TEXTS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXTS, inner, max_size=3),
    max_leaves=6,
)
RECORDS = [{"n": 1, "text": 'a, "b" ]}\\'}, {"n": 2, "text": " "}, {"n": 3, "text": "é"}]
DOCUMENTS = {
    "array": json.dumps(RECORDS),
    "indented array": json.dumps(RECORDS, indent=2).replace("\n", "\r\n"),
    "wrapped": json.dumps({"Records": RECORDS, "next": [{"n": 9}], "more": {"a": {}}}, indent=1),
    "several wrapped": "\n".join(json.dumps({"Records": [record]}) for record in RECORDS),
    "indented objects": "\n".join(json.dumps(record, indent=2) for record in RECORDS),
}


@pytest.fixture(scope="module")
def opened(tmp_path_factory):
    folder = tmp_path_factory.mktemp("json")

    def open_(content, name="in.jsonl"):
        (folder / name).write_text(content, "utf-8", newline="")
        return open_table(folder / name)

    return open_


def copied(table, path, chosen):
    with table.copier(path) as copy:
        for block in table.blocks():
            copy(block, block.column("n").is_in(chosen).to_numpy())
    return path.read_text("utf-8")


@settings(derandomize=True, deadline=None)
@given(st.lists(VALUES, min_size=1, max_size=4), st.booleans())
def test_a_value_is_its_string_or_its_own_text(opened, values, escapes):
    written = [json.dumps(value, ensure_ascii=escapes) for value in values]
    table = opened("".join(f'{{"a":{text} , "b" : {text}}}\n' for text in written))
    expected = [v if isinstance(v, str | None) else w for v, w in zip(values, written, strict=True)]
    assert table.read(["a", "b"]).rows() == list(zip(expected, expected, strict=True))


def test_damaged_lines_are_refused_as_the_standard_library_refuses_them():
    rng = random.Random(0)
    whole = b'{"a":[1,-2.5e+3,{"b":null}],"c":{"d":"x\\"y","e":{}},"f":true}'
    for _ in range(3000):
        line = bytearray(whole)
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(line))
            line[at : at + rng.randint(0, 3)] = rng.choices(b'{}[]",: 1', k=rng.randint(0, 1))
        try:
            expected = [(key,) for key in json.loads(line)]
        except ValueError as error:
            if "escape" not in str(error):  # An escape is checked when its value is read.
                with pytest.raises(MalformedError):
                    Members.of(pack([line]))
        else:
            assert [path for path in Members.of(pack([line])).paths if len(path) == 1] == expected


def test_keys_and_types_come_from_the_whole_file(opened, monkeypatch):
    monkeypatch.setattr(input_file, "CHUNK_BYTES", 16)
    content = '{"id":7,"n":1}\n\n{"id":"007","n":2}\n{"n":3,"late":[1],"ok":true}\n'
    assert opened(content).read().rows() == [
        ("7", 1, None, None),
        ("007", 2, None, None),
        (None, 3, "[1]", True),
    ]


@pytest.mark.parametrize(
    ("written", "read"),
    [
        (["1711379045000000001", "-1"], [1711379045000000001, -1]),
        (["18446744073709551615", "1"], ["18446744073709551615", "1"]),
        (["9007199254740993", "0.5"], ["9007199254740993", "0.5"]),
        (["1", "-Infinity", "2.5e1"], [1.0, -np.inf, 25.0]),
        (["1", "true"], ["1", "true"]),
        (["007", "7"], ["007", "7"]),
        (['"x\\ud83d"', '"\\ud83d\\ude00"'], ["x\ufffd", "😀"]),
    ],
)
def test_no_value_is_changed_to_fit_a_type(opened, written, read):
    assert opened("".join(f'{{"a":{text}}}\n' for text in written)).read()["a"].to_list() == read


def test_nested_keys_are_columns_unless_they_are_data(opened):
    counts = {f"k{n}": n for n in range(100)}
    records = [
        {"user": {"name": "ann", "home": {"city": "Oslo"}}, "counts": counts, "mixed": {"a": 1}},
        {"user.name": "bob", "user": None, "mixed": "plain"},
    ]
    assert opened("\n".join(map(json.dumps, records))).read().to_dict(as_series=False) == {
        "user.name": ["ann", "bob"],
        "user.home.city": ["Oslo", None],
        "counts": [json.dumps(counts), None],
        "mixed": ['{"a": 1}', "plain"],
    }


def test_our_key_does_not_overwrite_a_nested_one(opened, tmp_path):
    with table_writer(tmp_path / "out.jsonl") as writer:
        for block in opened('{"source":{"ip":"a"}}').blocks():
            writer.write_beside(block, pl.DataFrame({"source": [0]}))
    assert (tmp_path / "out.jsonl").read_text() == '{"source":{"ip":"a"},"unbraid_source":0}\n'


@pytest.mark.parametrize(
    "line", ['{"a":', "[1]", "oops", '{"a":1}{"a":2}', '{"a":"C:\\dir"}', '{"\\u12g4":1}']
)
def test_bad_json_names_its_line(opened, line):
    with pytest.raises(InputError, match="line 2 is not a JSON object"):
        opened(f'{{"a":1}}\n{line}\n').read()


def test_nesting_has_a_limit(opened):
    assert len(opened('{"a":' * MAX_DEPTH + "1" + "}" * MAX_DEPTH).read()) == 1
    with pytest.raises(LimitError, match="line 1 is nested over"):
        opened('{"a":' + "[" * MAX_DEPTH)


@pytest.mark.parametrize("chunk", [3, 1 << 20])
@pytest.mark.parametrize("form", DOCUMENTS)
def test_a_document_reads_as_its_records(opened, monkeypatch, form, chunk):
    monkeypatch.setattr(input_file, "CHUNK_BYTES", chunk)
    assert opened(DOCUMENTS[form], "in.json").read().to_dicts() == RECORDS


def test_a_copy_of_a_document_is_one_too(opened, tmp_path):
    array, copy = opened(DOCUMENTS["array"], "export"), tmp_path / "copy.json"
    assert json.loads(copied(array, copy, ["1", "3"])) == RECORDS[::2]
    assert json.loads(copied(array, copy, ["4"])) == []
    assert json.loads(copied(array, tmp_path / "copy.jsonl", ["1"])) == RECORDS[0]
    wrapped = opened(DOCUMENTS["wrapped"], "in.json")
    assert json.loads(copied(wrapped, copy, ["2"])) == {"Records": [RECORDS[1]]}


def test_a_list_in_a_record_is_not_taken_for_the_records(opened):
    line = '{"items":[{"n":1},{"n":2}],"text":"a"}\n'
    assert opened(line).columns == opened(line * 2, "in.json").columns == ["items", "text"]


def test_a_faulty_document_is_refused(opened):
    with pytest.raises(InputError, match="ends in the middle"):
        opened(DOCUMENTS["array"][:-1], "in.json").read()
    with pytest.raises(InputError, match="record 2 is not a JSON object"):
        opened('[{"n":1}, 5, {"n":2}]', "in.json").read()
