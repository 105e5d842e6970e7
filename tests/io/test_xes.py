from datetime import UTC, datetime
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest

import unbraid as ub
from unbraid.io.formats import open_table
from unbraid.io.writers import output_format
from unbraid.io.xes import reader
from unbraid.io.xes.writer import CASE, write_xes

SAMPLE = """<?xml version="1.0" encoding="{encoding}"?>
<log xmlns="http://www.xes-standard.org/">
  <global scope="event"><string key="concept:name" value="a default"/></global>
  <string key="concept:name" value="the log"/>
  <trace>
    <int key="concept:name" value="007"/>
    <event>
      <string key="concept:name" value="café &amp; tea"/>
      <int key="cost" value="3"><string key="unit" value="EUR"/></int>
      <list key="tags"><values><id key="tag" value="x"/><id key="tag" value="y"/></values></list>
    </event>
    <event><boolean key="paid" value="true"/><int key="size" value="large"/></event>
  </trace>
  <trace/>
  <trace><event><string key="concept:name" value="NA"/></event></trace>
  <event><string key="concept:name" value="alone"/></event>
</log>"""


@pytest.mark.parametrize(
    ("name", "encoding"), [("a.xes", "UTF-8"), ("a.XES", "ISO-8859-1"), ("a.xml", "UTF-16")]
)
def test_reads_every_attribute(tmp_path, name, encoding):
    (tmp_path / name).write_text(SAMPLE.format(encoding=encoding), encoding)
    assert ub.read_events(tmp_path / name).to_dict(as_series=False) == {
        "concept:name": ["café & tea", None, "NA", "alone"],
        "cost": [3, None, None, None],
        "cost/unit": ["EUR", None, None, None],
        "tags/tag": ["x", None, None, None],
        "tags/tag_2": ["y", None, None, None],
        "paid": [None, True, None, None],
        "size": [None, "large", None, None],
        CASE: ["007", "007", "trace-3", None],
    }


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ('<!DOCTYPE log [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]><log a="&b;"/>', "DOCTYPE"),
        ('<!DOCTYPE log [<!ENTITY a SYSTEM "other.txt">]><log>&a;</log>', "DOCTYPE"),
        ("<log>\n<trace><event>", "line 2.*cut short"),
        ('<?xml version="1.0" encoding="nonesuch"?><log/>', "--encoding"),
        ("<html/>", "not XES"),
        ("<log>" + "<trace>" * 50, "nest over 32"),
        ("<log><event>" + '<int key="a" value="1"/>' * 2000, "over 1,000 keys"),
        (f'<log><event><int key="{"a" * 2000}"/>', "key is over 1,000"),
        (f'<log><trace><id key="a" value="{"a" * 9000}"/>' + "<event/>" * 40_000, "swell"),
    ],
    ids=range(9),
)
def test_refuses(tmp_path, text, complaint):
    (tmp_path / "a.xes").write_text(text)
    with pytest.raises(ub.InputError, match=complaint):
        ub.read_events(tmp_path / "a.xes")


def test_an_endless_tag_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(reader, "MAX_TAG_BYTES", 1 << 20)
    (tmp_path / "a.xes").write_text('<log><event><string key="a" value="' + "a" * (4 << 20))
    with pytest.raises(ub.LimitError, match="tag is over 1 MB"):
        ub.read_events(tmp_path / "a.xes")


def test_writes_plain_xml_with_a_trace_per_case(tmp_path):
    frame = pl.DataFrame(
        {
            CASE: [2, 1, 2],
            "case:channel": ["web", "mail", "web"],
            "case:varies": [0.5, 1.5, float("inf")],
            'a"<b>': ['<script>"&\n\t', "\x1b[2J\0", None],
            "time:timestamp": [datetime(2024, 1, 2, 3, 4, 5, 6000, UTC)] * 3,
        }
    )
    write_xes(frame, tmp_path / "a.xes")
    first, second = ElementTree.parse(tmp_path / "a.xes").findall("{*}trace")

    def attributes(element):
        return [(part.tag.split("}")[1], *part.attrib.values()) for part in element if part.attrib]

    assert attributes(first) == [("string", "concept:name", "2"), ("string", "channel", "web")]
    assert attributes(first[2]) == [
        ("float", "case:varies", "0.5"),
        ("string", 'a"<b>', '<script>"&\n\t'),
        ("date", "time:timestamp", "2024-01-02T03:04:05.006+00:00"),
    ]
    assert attributes(first[3])[0] == ("float", "case:varies", "INF")
    assert attributes(second[2])[1][2] == "\ufffd[2J\ufffd"


def test_a_log_of_many_blocks_survives_a_copy(tmp_path):
    rows = np.arange(34_000)
    late = pl.Series(rows).replace(rows[:-1], None)
    frame = pl.DataFrame({"row": rows, "late": late, CASE: (rows // 33_000).astype(str)})
    write_xes(frame, tmp_path / "a.xes.gz")
    table = open_table(tmp_path / "a.xes.gz")
    with table.copier(tmp_path / "b.xes") as copy:
        for block in table.blocks():
            copy(block, (block.column("row") % 2 == 1).to_numpy())
    assert ub.read_events(tmp_path / "b.xes").equals(frame[1::2])


def test_other_commands_say_that_they_cannot_write_it(tmp_path):
    with pytest.raises(ub.UsageError, match="Only cases"):
        output_format(tmp_path / "a.xes")
