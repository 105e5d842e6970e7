"""Options that mean the same in every command."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Group, Parameter

from unbraid.core.errors import UsageError

INPUT = Group("Reading the input", sort_key=2)
OUTPUT = Group("Output", sort_key=3)
RUNNING = Group("Running", sort_key=4)


def _column(help: str) -> Parameter:
    return Parameter(group=INPUT, metavar="COLUMN", help=help)


Input = Annotated[Path, Parameter(allow_leading_hyphen=True, help="A file, or - for stdin.")]
Output = Annotated[
    Path | None,
    Parameter(
        name=["--output", "-o"],
        group=OUTPUT,
        allow_leading_hyphen=True,
        help="Write the result table: .csv, .jsonl, .parquet, or - for CSV on stdout.",
    ),
]
Report = Annotated[
    Path | None,
    Parameter(group=OUTPUT, metavar="PAGE.html", help="Write one page that shows the result."),
]
Seed = Annotated[
    int, Parameter(group=RUNNING, metavar="N", help="The same seed gives the same result.")
]
IdColumn = Annotated[str | None, _column("The column that names each record.")]
TextColumn = Annotated[str | None, _column("The column of texts to compare.")]


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class Common:
    """What every command takes: declare `common: Common = COMMON`."""

    format: Annotated[
        str | None,
        Parameter(
            group=INPUT,
            metavar="NAME",
            help="log, lines, csv, tsv, jsonl, parquet or xes; for sequences also fasta, fastq or"
            " genbank; for mail, mbox or eml. Default: by extension.",
        ),
    ] = None
    encoding: Annotated[
        str | None, Parameter(group=INPUT, metavar="NAME", help="Such as cp1252. Default: UTF-8.")
    ] = None
    json: Annotated[bool, Parameter(group=OUTPUT, help="Print the summary as JSON.")] = False
    quiet: Annotated[
        bool, Parameter(name=["--quiet", "-q"], group=OUTPUT, help="No progress or notes.")
    ] = False
    workers: Annotated[
        int | None,
        Parameter(group=RUNNING, metavar="N", help="Threads to use. Default: one per core."),
    ] = None

    def __post_init__(self) -> None:
        if self.workers is not None and self.workers < 1:
            raise UsageError(f"--workers must be 1 or more, not {self.workers}.")
        if self.workers and "polars" not in sys.modules:  # It sizes its own pool as it loads.
            os.environ.setdefault("POLARS_MAX_THREADS", str(self.workers))

    @property
    def reading(self) -> dict[str, Any]:
        """Keywords for `open_table`."""
        return {"format": self.format, "encoding": self.encoding}


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class EventColumns:
    """What every command that reads events takes: declare `columns: EventColumns = COLUMNS`."""

    event: Annotated[str | None, _column("The column of ready-made symbols.")] = None
    message: Annotated[str | None, _column("The column of free text, to be templated.")] = None
    time: Annotated[str | None, _column("The column of times, or none to use no times.")] = None
    time_format: Annotated[
        str | None,
        Parameter(
            group=INPUT,
            metavar="FORMAT",
            help="Such as '%d/%m/%Y %H:%M'; for numbers, days or seconds.",
        ),
    ] = None


COMMON, COLUMNS = Common(), EventColumns()
