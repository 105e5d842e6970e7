"""A result: for each method, one measure at several settings."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Chart:
    title: str
    setting: str
    measure: str
    settings: list
    curves: dict
    style: str = "{:.0%}"
    scale: str = "log"

    def table(self):
        rows = [[self.setting, *map(short, self.settings)]]
        rows.append(["---", *["---:"] * len(self.settings)])
        rows += [[name, *map(self.style.format, curve)] for name, curve in self.curves.items()]
        lines = "\n".join(f"| {' | '.join(row)} |" for row in rows)
        return f"{self.title}: {self.measure.lower()}.\n\n{lines}"


def short(number):
    if number >= 1e6:
        return f"{number / 1e6:g}M"
    return f"{number / 1e3:g}k" if number >= 1e3 else f"{number:g}"


def mean_curves(methods, settings, problem, score, seeds):
    """Give every method the same `problem(setting, seed)`s, and average `score(method, it)`."""
    scores = np.empty((len(methods), len(settings), seeds))
    for column, setting in enumerate(settings):
        for seed in range(seeds):
            case = problem(setting, seed)
            scores[:, column, seed] = [score(method, case) for method in methods.values()]
    return dict(zip(methods, scores.mean(axis=2), strict=True))
