"""How a file would be read, or what a model holds."""

from collections.abc import Hashable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from unbraid.api.events.coding import record
from unbraid.api.events.reading import EventInput, table_in
from unbraid.api.events.recording import Recording
from unbraid.api.events.vocabulary import symbols_of
from unbraid.api.load import is_model, load
from unbraid.core.errors import InputError
from unbraid.core.progress import Progress, silent
from unbraid.io.dna.genbank import read_genbank
from unbraid.io.dna.reads import read_blocks
from unbraid.io.input_file import InputFile
from unbraid.io.mail.mailboxes import messages_in
from unbraid.io.other_formats import other_format
from unbraid.io.table import Table
from unbraid.templates import Templates

_COMMONEST, _FIRST_ROWS = 10, 3


def inspect(
    path: Path,
    *,
    format: str | None = None,
    encoding: str | None = None,
    workers: int | None = None,
    progress: Progress = silent,
    **columns: Any,
) -> dict[str, Any]:
    """A dictionary of JSON values. `columns` are the options of `EventInput.of`."""
    if is_model(path) or path.suffix == ".model":
        return dict(load(path).describe())
    file = InputFile(path, encoding)
    if other := other_format(file, format):
        return {"format": other, **_DESCRIBERS[other](file, other)}
    table = table_in(file, format, workers, picked=columns.get("event") or columns.get("message"))
    facts: dict[str, Any] = {"format": table.format, **table.details, "columns": table.columns}
    try:
        input = EventInput.of(table, **columns)
    except InputError as error:  # Other commands can read a table that holds no events.
        facts |= {"rows": sum(map(len, table.blocks(progress))), "as_events": str(error)}
    else:
        facts |= _events(input, record(input, workers, progress))
    return facts | {"first_rows": _first_rows(table)}


def _reads(file: InputFile, format: str) -> dict[str, Any]:
    blocks = read_blocks(file, format)
    first = next(blocks)
    return {
        "columns": first.columns,
        "rows": len(first) + sum(map(len, blocks)),
        "first_rows": first.head(_FIRST_ROWS).to_dicts(),
    }


def _genbank(file: InputFile, format: str) -> dict[str, Any]:
    return _listed(
        {"id": name, "bases": len(bases), "coding_sequences": len(transcripts)}
        for name, bases, transcripts in read_genbank(file)
    )


def _mail(file: InputFile, format: str) -> dict[str, Any]:
    return _listed({"place": place, "bytes": len(raw)} for place, raw in messages_in(file))


def _listed(rows: Iterator[dict[str, Any]]) -> dict[str, Any]:
    first = list(islice(rows, _FIRST_ROWS))
    return {"rows": len(first) + sum(1 for _ in rows), "first_rows": first}


_DESCRIBERS = {"fasta": _reads, "fastq": _reads, "genbank": _genbank, "mbox": _mail, "eml": _mail}


def _events(input: EventInput, recording: Recording) -> dict[str, Any]:
    symbols = symbols_of(recording.vocabulary)
    counts = np.zeros(len(symbols), np.int64)
    edges: list[int] = []
    for events in recording.without_holes():
        counts += np.bincount(events.codes, minlength=len(counts))
        if events.times is not None and len(events):
            edges += [events.times.min(), events.times.max()]
    facts: dict[str, Any] = {"events": len(recording)}
    if not input.is_plain_text:
        role = "event" if input.kind == "symbols" else "message"
        facts |= {f"{role}_column": input.column, "time_column": input.time}
    if edges:
        earliest, latest = np.array([min(edges), max(edges)], "M8[us]")
        facts |= {"earliest": f"{earliest}Z", "latest": f"{latest}Z"}
    noun = "symbol" if input.kind == "symbols" else "template"
    codes = np.argsort(-counts, kind="stable")[:_COMMONEST].tolist()
    commonest: list[dict[str, Hashable]] = [
        {"events": int(counts[code]), noun: symbols[code]} for code in codes
    ]
    if isinstance(templates := recording.vocabulary, Templates):
        # The same message under two headers is two templates.
        for name, parts in {"layout": templates.layouts, "tag": templates.tags}.items():
            if len({parts[code] for code in codes}) > 1:
                for row, code in zip(commonest, codes, strict=True):
                    row[name] = parts[code]
    return facts | {f"{noun}s": len(symbols), "commonest": commonest}


def _first_rows(table: Table) -> list[dict[str, Any]]:
    block = table.first_block()
    return block.frame(table.columns).head(_FIRST_ROWS).to_dicts() if block else []
