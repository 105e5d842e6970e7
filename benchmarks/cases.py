"""Measure `cases` on logs whose true cases are known.

    python -m benchmarks.cases DATA_FOLDER [TABLE...]

The folder holds `cases/NAME.csv.gz`, in time order, each with a column `truth`. The tables are
`half`, `sparse` and `scale`; by default all.
"""

import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

import unbraid as ub
from benchmarks.running import UNBRAID, Cost, measure, print_table
from unbraid.api.events.reading import EventInput
from unbraid.api.linking.reading import CaseInput, Hints
from unbraid.core.progress import silent
from unbraid.linking.timeouts import best_timeout_rule
from unbraid.metrics.links import predecessors

LOGS = ("sshd", "receipt", "bpic2012", "helpdesk")


def half(folder: Path) -> Iterator[list[str]]:
    """Ids on the first half of the rows; scored on the second."""
    yield ["Log", "Events", "unbraid", "Timeout rule", "Estimate", "Trial", "Sure links",
           "Every link made", "Seconds"]  # fmt: skip
    for name, log in _logs(folder):
        hidden = np.arange(len(log)) >= len(log) // 2
        blind = _blind(log, hidden)
        result = ub.cases(blind)
        forced = ub.cases(blind, model=result.model, min_confidence=0)
        found, truth = (predecessors(_numbers(ids)) for ids in (result.cases, log["truth"]))
        is_sure = hidden & (found >= 0) & (result.confidence > 0.9)
        sure = f"{is_sure.sum() / (truth[hidden] >= 0).sum():.0%}"
        yield [
            name,
            f"{len(log):,}",
            _pair(ub.metrics.case_scores(log["truth"], result.cases, hidden)),
            _pair(_timeout_rule(log, hidden)),
            f"{result.estimated_link_f1:.3f}",
            f"{result.summary()['trial']['link_f1']:.3f}",
            f"{sure}, {(found == truth)[is_sure].mean():.1%} right",
            _pair(ub.metrics.case_scores(log["truth"], forced.cases, hidden)),
            f"{_command(blind).seconds:.1f}",
        ]


def sparse(folder: Path) -> Iterator[list[str]]:
    """Other ways for ids to be missing; links are scored on the rows without one."""
    yield [
        "Log",
        "Random half of lines",
        "Right id",
        "Every other type",
        "30 cases",
        "Only --start",
    ]
    for name, log in _logs(folder):
        random, truth = np.random.default_rng(0), _numbers(log["truth"])
        source = _input(log)
        lines = random.random(len(log)) < 0.5
        types = (np.argsort(np.argsort(-np.bincount(source.codes))) % 2 == 1)[source.codes]
        others = ~np.isin(truth, random.choice(truth.max() + 1, 30, replace=False))
        cells = []
        for hidden in (lines, types, others):
            result = ub.cases(_blind(log, hidden))
            on_hidden = ub.metrics.case_scores(truth, result.cases, hidden)
            whole = ub.metrics.case_scores(truth, result.cases).exact_cases
            scores = _pair(replace(on_hidden, exact_cases=whole))
            estimate = result.estimated_link_f1
            cells.append(scores + ("" if estimate is None else f" ({estimate:.2f})"))
            if hidden is lines:
                findable = hidden & np.isin(truth, truth[~hidden])
                cells.append(f"{(result.cases == log['truth']).filter(findable).mean():.0%}")
        starts = np.bincount(source.codes, predecessors(truth) < 0) / np.bincount(source.codes)
        hints = [source.symbols[code] for code in np.flatnonzero(starts > 0.9)]
        hinted = ub.cases(log.drop("truth"), start=hints)
        yield [name, *cells, _pair(ub.metrics.case_scores(truth, hinted.cases))]


def scale(folder: Path) -> Iterator[list[str]]:
    """The whole command on generated logs, with ids on the first half."""
    yield ["Events", "Seconds", "Peak MB"]
    for requests in (300, 30_000, 300_000):
        log = ub.datasets.checkouts(requests, at_once=10).rename({"request": "truth"})
        cost = _command(_blind(log, np.arange(len(log)) >= len(log) // 2))
        yield [f"{len(log):,}", f"{cost.seconds:.1f}", f"{cost.megabytes:,.0f}"]


def _logs(folder: Path) -> Iterator[tuple[str, pl.DataFrame]]:
    for name in LOGS:
        yield name, ub.read_events(folder / "cases" / f"{name}.csv.gz")


def _blind(log: pl.DataFrame, hidden: np.ndarray) -> pl.DataFrame:
    return log.with_columns(case=pl.when(pl.Series(~hidden)).then("truth")).drop("truth")


def _input(log: pl.DataFrame) -> CaseInput:
    return CaseInput.read(EventInput.open(log), "truth", None, None, silent)


def _timeout_rule(log: pl.DataFrame, hidden: np.ndarray) -> ub.metrics.CaseScores:
    source = _input(log)
    events = source.log(source.useful_columns((), ()), Hints(), timed=True)
    return best_timeout_rule(events, hidden).scores


def _command(log: pl.DataFrame) -> Cost:
    """From CSV to CSV."""
    with tempfile.TemporaryDirectory() as folder:
        log.write_csv(path := Path(folder, "in.csv"))
        return measure([*UNBRAID, "cases", path, "-o", path.with_name("out.csv"), "-q"])


def _numbers(ids: pl.Series) -> np.ndarray:
    return ids.rank("dense").to_numpy().astype(np.int32) - 1


def _pair(scores: ub.metrics.CaseScores) -> str:
    return f"{scores.link_f1:.3f} / {scores.exact_cases:.3f}"


if __name__ == "__main__":
    tables = {table.__name__: table for table in (half, sparse, scale)}
    for chosen in sys.argv[2:] or tables:
        print_table(tables[chosen](Path(sys.argv[1])))
