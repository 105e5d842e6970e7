"""`unbraid split`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Group, Parameter

from unbraid.cli.cluster_options import ONE_MACHINE, ClusterOptions, Inputs
from unbraid.cli.options import COLUMNS, COMMON, OUTPUT, Common, EventColumns, Output, Report, Seed
from unbraid.cli.terminal import Terminal, counted, harmless
from unbraid.core.errors import UsageError

_FINDING = Group("Finding sources", sort_key=1)

Method = Literal["auto", "known-k", "attraction", "robust", "overlap", "colt04"]
Groups = Annotated[tuple[str, ...], Parameter(group=OUTPUT, consume_multiple=1, metavar="N...")]


def split(
    inputs: Inputs,
    /,
    *,
    sources: Annotated[int | None, Parameter(group=_FINDING, metavar="K")] = None,
    overlap: Annotated[bool | None, Parameter(group=_FINDING, negative="--no-overlap")] = None,
    method: Annotated[Method, Parameter(group=_FINDING)] = "auto",
    radius: Annotated[int, Parameter(group=_FINDING)] = 5,
    epsilon: Annotated[float | None, Parameter(group=_FINDING)] = None,
    model: Annotated[Path | None, Parameter(group=_FINDING)] = None,
    output: Output = None,
    out_dir: Annotated[Path | None, Parameter(group=OUTPUT, metavar="DIR")] = None,
    keep: Groups = (),
    drop: Groups = (),
    save: Annotated[Path | None, Parameter(group=OUTPUT, metavar="MODEL")] = None,
    report: Report = None,
    seed: Seed = 0,
    columns: EventColumns = COLUMNS,
    machines: ClusterOptions = ONE_MACHINE,
    common: Common = COMMON,
) -> None:
    """Find who wrote which event in an interleaved log.

    Several files are split each on its own; with --model they share its numbering.

    Example: unbraid split app.log --out-dir sources

    Args:
        sources: How many there are. Default: as the evidence says.
        overlap: Whether they share symbols. Default: as the evidence says.
        method: All but auto are the paper's own.
        radius: The window of --method overlap.
        epsilon: The threshold of --method colt04.
        model: Label with a saved model. A pipe is then labeled as it arrives.
        out_dir: Write one file per source, in the input's own format.
        keep: Sources (1) or workflows (1.2) to keep. -o then gets the reduced input.
        drop: Sources or workflows to leave out, likewise.
        save: Save the model.
    """
    from unbraid.api.splitting.file import SplitJob
    from unbraid.api.splitting.outputs import Selection
    from unbraid.separation.fit import SplitOptions

    with Terminal(common, output) as terminal:
        job = SplitJob(
            path=inputs[0],
            reading=common.reading | asdict(columns),
            options=SplitOptions(sources, method, overlap, radius, epsilon, seed),
            selection=Selection.parse(keep, drop),
            output=output,
            out_dir=out_dir,
            save=save,
            report=report,
            model=model,
            workers=common.workers,
            progress=terminal.progress,
            note=terminal.note,
            warn=terminal.warn,
        )
        if len(inputs) == 1 and machines.cluster is None:
            summaries = [job.run()]
        elif report:
            raise UsageError("--report shows one file, split on this machine; give just one.")
        else:
            from unbraid.api.splitting.many import split_files

            summaries = split_files(job, inputs, machines.cluster, machines.scratch)
        summary = _finish(terminal, inputs, summaries)
        if summary["unknown"]:
            cause = "fit no known source" if model else "have an empty cell, and so no source"
            terminal.warn(f"{summary['unknown']:,} of {summary['events']:,} events {cause}.")
        if "kept" in summary:
            counts = f"{summary['kept']:,} events and dropped {summary['dropped']:,}"
            hint = "" if output or out_dir else " Nothing was written; add -o FILE."
            terminal.note(f"Kept {counts}.{hint}")


def _finish(
    terminal: Terminal, inputs: list[Path], summaries: list[dict[str, Any]]
) -> dict[str, Any]:
    """Report on one file, or on each of several with their totals. Returns the summary."""
    from unbraid.api.splitting.summary import finding
    from unbraid.cli.split_tree import details

    if len(inputs) == 1:
        terminal.finish(finding(summaries[0]), summaries[0], lambda: details(summaries[0]))
        return summaries[0]
    files = [{"file": str(path)} | own for path, own in zip(inputs, summaries, strict=True)]
    counts = [name for name in ("events", "unknown", "kept", "dropped") if name in files[0]]
    summary: dict[str, Any] = {name: sum(file[name] for file in files) for name in counts}
    terminal.finish(
        f"{counted(summary['events'], 'event')} in {len(files):,} files.",
        summary | {"files": files},
        lambda: (f"{harmless(file['file'])}: {finding(file)}" for file in files),
    )
    return summary
