"""Open any input as a table."""

import json
import os
import re
from typing import Any

from unbraid.core.errors import UsageError
from unbraid.io.binary import require_text
from unbraid.io.columns import is_usual_name
from unbraid.io.delimited.dialect import Dialect
from unbraid.io.delimited.reader import Delimited
from unbraid.io.extensions import is_log_name, table_format
from unbraid.io.frames import Frame, Parquet, is_frame
from unbraid.io.input_file import InputFile
from unbraid.io.json.documents import JsonDocument, is_document
from unbraid.io.json.reader import JsonLines
from unbraid.io.lines import Lines
from unbraid.io.logs import Log
from unbraid.io.table import Table
from unbraid.io.xes.reader import Xes

FORMATS = ("log", "lines", "csv", "tsv", "jsonl", "parquet", "xes")
# The formats that are not tables, and the commands that read them.
READERS = {
    **dict.fromkeys(("fasta", "fastq"), "index, search, join, genes and inspect"),
    "genbank": "genes and inspect",
    **dict.fromkeys(("mbox", "eml"), "spam and inspect"),
}

_ALIASES = {"ndjson": "jsonl", "json": "jsonl", "symbols": "lines", "text": "lines", "txt": "lines"}
_SAMPLE_LINES = 1000
_XES_START = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*(?:<[?!][^>]*>\s*)*<log[\s>].*?<trace[\s>]", re.DOTALL
)


def open_table(
    source: Any,
    *,
    format: str | None = None,
    encoding: str | None = None,
    column: str | None = None,
) -> Table:
    """A path, `-` or a frame as a table. Text is one item to a line, unless it is a `.log`."""
    if is_frame(source):
        return Frame(source)
    if not isinstance(source, str | os.PathLike):
        raise UsageError(f"Expected a path or a frame, not {type(source).__name__}.")
    file = InputFile(source, encoding)
    return table_of(file, stated_format(file, format) or apparent_format(file, column) or "lines")


def table_of(file: InputFile, format: str) -> Table:
    if format == "parquet":
        return Parquet(file)
    require_text(file)
    if format in ("csv", "tsv"):
        return Delimited(file, format)
    if format == "xes":
        return Xes(file)
    if format == "jsonl":
        return JsonDocument(file) if is_document(file) else JsonLines(file)
    return Log(file, None, None) if format == "log" else Lines(file)


def stated_format(file: InputFile, format: str | None) -> str | None:
    """The format that the user named, or else that the extension does."""
    if format is None:
        return table_format(file.path) if file.path else None
    format = _ALIASES.get(format.lower(), format.lower())
    if format in READERS:
        raise UsageError(
            f"Only {READERS[format]} read {format}; here, choose from {', '.join(FORMATS)}."
        )
    if format not in FORMATS:
        raise UsageError(
            f"Unknown format {format!r}; choose from {', '.join(FORMATS)} or, where a command"
            f" takes them, {', '.join(READERS)}."
        )
    return format


def apparent_format(file: InputFile, column: str | None = None) -> str | None:
    """The format of a file that has no table's extension, if that is plain to see.

    A `column` that the user picked marks a header as a usual name does.
    """
    if file.is_parquet:
        return "parquet"
    if file.path and is_log_name(file.path):
        return "log"
    if _XES_START.match(file.head):
        return "xes"
    lines = first_lines(file)
    if is_document(file) or (lines and all(map(_is_json_object, lines))):
        return "jsonl"
    first = lines[0] if lines else b""
    for separator in b",;\t":
        names = first.decode(errors="replace").split(chr(separator))
        if column and column.casefold() in (name.strip(' "').casefold() for name in names):
            return "tsv" if chr(separator) == "\t" else "csv"
        if len(names) > 1 and any(is_usual_name(name.strip('"')) for name in names):
            dialect = Dialect.of(b"\n".join(lines), chr(separator))
            # A log's lines can hold such words too, but beside numbers or dates.
            if dialect.regularity > 0.9 and not any(name[:1].isdigit() for name in names):
                return "tsv" if chr(separator) == "\t" else "csv"
    return None


def first_lines(file: InputFile) -> list[bytes]:
    """The first lines that are not blank, stripped."""
    lines = file.head.removeprefix(b"\xef\xbb\xbf").split(b"\n", _SAMPLE_LINES)
    is_whole = len(lines) == 1 or (len(lines) <= _SAMPLE_LINES and len(file.head) == file.size)
    return [line.strip() for line in (lines if is_whole else lines[:-1]) if line.strip()]


def _is_json_object(line: bytes) -> bool:
    try:
        return line.startswith(b"{") and isinstance(json.loads(line), dict)
    except (ValueError, RecursionError):
        return False
