"""Options of the commands that can run on several machines."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from unbraid.cli.options import RUNNING

Inputs = Annotated[
    list[Path], Parameter(allow_leading_hyphen=True, help="One file or several, or - for stdin.")
]


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class ClusterOptions:
    cluster: Annotated[
        str | None,
        Parameter(group=RUNNING, metavar="ADDRESS", help="Run on this Dask scheduler's workers."),
    ] = None
    scratch: Annotated[
        Path | None,
        Parameter(
            group=RUNNING,
            metavar="DIR",
            help="For temporary files; a cluster's machines must share it. Default: TMPDIR.",
        ),
    ] = None


ONE_MACHINE = ClusterOptions()
