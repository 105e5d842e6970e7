"""What a file's name says about its format."""

from pathlib import PurePath

from unbraid.io.compression import uncompressed_name

_FORMATS = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "jsonl",
    ".parquet": "parquet",
    ".pq": "parquet",
    ".xes": "xes",
}


def table_format(path: PurePath) -> str | None:
    """The format of a table with this name, compressed or not."""
    return _FORMATS.get(uncompressed_name(path).suffix.lower())


def is_json_lines_name(path: PurePath) -> bool:
    """`.json` may be any JSON."""
    return uncompressed_name(path).suffix.lower() in (".jsonl", ".ndjson")


def is_log_name(path: PurePath) -> bool:
    """True for `app.log`, and for what rotation makes of it: `app.log.2.gz`, `app.log-0301`."""
    return any(suffix.lower().split("-")[0] == ".log" for suffix in path.suffixes)
