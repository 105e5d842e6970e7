"""Write a table of events as XES (IEEE 1849), for process-mining tools."""

from pathlib import Path

import polars as pl

from unbraid.io.output_file import writing
from unbraid.io.writers import as_text

NAME, TIME, RESOURCE = "concept:name", "time:timestamp", "org:resource"
LIFECYCLE = "lifecycle:transition"
TRACE_PREFIX = "case:"
CASE = TRACE_PREFIX + NAME

_ROWS_AT_ONCE = 1 << 15
_EXTENSIONS = {
    "concept": "Concept",
    "time": "Time",
    "org": "Organizational",
    "lifecycle": "Lifecycle",
}
_HEAD = (
    '<?xml version="1.0" encoding="UTF-8"?>\n'
    '<log xes.version="1849-2016" xes.features="" xmlns="http://www.xes-standard.org/">\n'
) + "".join(
    f'  <extension name="{name}" prefix="{prefix}"'
    f' uri="http://www.xes-standard.org/{prefix}.xesext"/>\n'
    for prefix, name in _EXTENSIONS.items()
)
_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;"}
_ESCAPES |= {space: f"&#{ord(space)};" for space in "\t\n\r"}
_NOT_IN_XML = r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]"
_DATE = r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)?$"


def write_xes(frame: pl.DataFrame, path: Path) -> None:
    """A trace for each value of `CASE`, in order of first appearance; its rows keep their order.

    Columns that start with `case:` go on the trace, unless they vary within one.
    """
    cases = frame.get_column(CASE, default=pl.Series(dtype=pl.String).clear(len(frame)))
    rows = pl.DataFrame({"case": cases}).with_row_index("row")
    rows = rows.with_columns(first=pl.col("row").min().over("case")).sort("first", "row")
    rows = rows.with_columns(
        opens=pl.col("first").is_first_distinct(), closes=pl.col("first").is_last_distinct()
    )
    of_trace = [
        name
        for name in frame.columns
        if name.startswith(TRACE_PREFIX)
        and frame[name].gather(rows["first"]).equals(frame[name].gather(rows["row"]))
    ]
    with writing(path) as stream:
        stream.write(_HEAD.encode())
        for part in rows.iter_slices(_ROWS_AT_ONCE):
            events, heads = frame[part["row"]], frame[part["row"].filter(part["opens"])]
            trace = [_element(heads[name], name.removeprefix(TRACE_PREFIX), 4) for name in of_trace]
            event = [
                _element(events[name], name, 6) for name in frame.columns if name not in of_trace
            ]
            openings = pl.select(_joined("  <trace>\n", trace, "")).to_series()
            before = pl.repeat("", len(part), eager=True).scatter(
                part["opens"].arg_true(), openings
            )
            after = pl.when(part["closes"]).then(pl.lit("  </trace>\n")).otherwise(pl.lit(""))
            text = pl.select(
                (before + _joined("    <event>\n", event, "    </event>\n") + after).str.join()
            )
            stream.write(text.item().encode())
        stream.write(b"</log>\n")


def _joined(start: str, elements: list[pl.Expr], end: str) -> pl.Expr:
    return pl.concat_str(pl.lit(start), *elements, pl.lit(end), ignore_nulls=True)


def _element(column: pl.Series, key: str, indent: int) -> pl.Expr:
    """Each cell as a line of XML, or null if it is empty."""
    dtype, tag = column.dtype, pl.lit("string")
    if dtype == pl.Date or dtype == pl.Datetime:
        instants = column.dt.epoch("us").cast(pl.Datetime("us"))
        column = instants.dt.to_string("%Y-%m-%dT%H:%M:%S%.f+00:00")
    text = as_text(column).cast(pl.String)
    if key == NAME:
        pass  # The standard wants a string, even for a number.
    elif dtype.is_integer() or dtype == pl.Boolean:
        tag = pl.lit("int" if dtype.is_integer() else "boolean")
    elif dtype.is_float():
        tag, text = pl.lit("float"), text.str.replace("inf", "INF")
    elif text.str.contains(_DATE).all():
        tag = pl.lit("date")
    key = _escaped(pl.Series([key])).item()
    start = pl.lit(" " * indent + "<") + tag + pl.lit(f' key="{key}" value="')
    return start + pl.lit(_escaped(text)) + pl.lit('"/>\n')


def _escaped(texts: pl.Series) -> pl.Series:
    return texts.str.replace_many(_ESCAPES).str.replace_all(_NOT_IN_XML, "\ufffd")
