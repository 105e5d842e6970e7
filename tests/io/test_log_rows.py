import random

import numpy as np
import polars as pl
import pytest

from unbraid.io.formats import open_table
from unbraid.io.writers import TableWriter, table_writer

TEMPLATES = pl.Series("template", ["plain", 'a "b", c', "", "=1+1", "-3", "é <*>", None])
PIECES = ["job", " ", ",", "\t", '"', '""', "\r", "\n\tat a", "\n", "é", "😀", "\0", "a=", "7"]


def stamp(rng):
    year, second = rng.choice([1969, 2024, 2024, 9999]), rng.randrange(60)
    return f"{year}-0{rng.randint(1, 3)}-28T23:59:{second:02}.{rng.randrange(10**6):06}Z x"


def both_ways(tmp_path, data, format):
    """What the CSV writer gives, whether it took its shortcut, and what a frame gives."""
    (tmp_path / "in.log").write_bytes(data)
    random_ = np.random.default_rng(0)
    fast, slow = tmp_path / f"fast.{format}", tmp_path / f"slow.{format}"
    shortcuts = []
    with table_writer(fast) as ours, table_writer(slow) as theirs:
        for block in open_table(tmp_path / "in.log", format="log").blocks():
            codes = random_.integers(-1, len(TEMPLATES) - 1, len(block), np.int32)
            added = pl.DataFrame({"source": codes, "line": random_.random(len(block), np.float32)})
            added = added.select(pl.when(pl.col("source") >= 0).then(pl.all()))
            rows = ours.render_log(block, TEMPLATES, codes, added)
            shortcuts.append(isinstance(rows.text, memoryview))
            ours.append(rows)
            theirs.append(TableWriter.render_log(theirs, block, TEMPLATES, codes, added))
    return fast.read_bytes(), all(shortcuts), slow.read_bytes()


@pytest.mark.parametrize("format", ["csv", "tsv"])
@pytest.mark.parametrize("start", [stamp, lambda rng: "x"])
def test_rows_are_those_of_a_frame(tmp_path, start, format):
    rng = random.Random(0)
    lines = (start(rng) + "".join(rng.choices(PIECES, k=rng.randrange(5))) for _ in range(1200))
    data = "\n" + "".join(line + rng.choice(["\n", "\r\n"]) for line in lines)
    fast, took_shortcut, slow = both_ways(tmp_path, data.rstrip().encode(), format)
    assert took_shortcut
    assert fast == slow


@pytest.mark.parametrize(
    "data",
    [
        b"=1+1\n",
        b"a\n'-b\n",
        b"a\n@b",
        b"a \xff\n",
        b"\xef\xbb\xbfa\n",
        b"0001-01-01T00:00:00Z a\n",
    ],
)
def test_what_needs_more_than_quotes_is_still_right(tmp_path, data):
    fast, _, slow = both_ways(tmp_path, data, "csv")
    assert fast == slow
