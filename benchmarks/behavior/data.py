"""The labeled sets, and the measures taken on them."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import polars as pl
from scipy.stats import rankdata

# The HDFS test file holds every anomaly, but one in this many normal sessions.
HDFS_NORMAL_WEIGHT = 79.05


@dataclass
class Labeled:
    """`truth` follows the test sessions in order of first appearance, as results do."""

    train: pl.DataFrame
    test: pl.DataFrame
    truth: np.ndarray

    def test_sessions(self, rows):
        ids = self.test["session"].unique(maintain_order=True).gather(rows)
        return self.test.filter(pl.col("session").is_in(ids.implode()))


@cache
def labeled(folder, name):
    train, test = (
        pl.read_csv(folder / "behavior" / f"{name}-{part}.csv.gz", infer_schema=False)
        for part in ("train", "test")
    )
    truth = test.unique("session", keep="first", maintain_order=True)["truth"] == "1"
    return Labeled(train, test.drop("truth"), truth.to_numpy())


def shuffled(events, seed):
    """The same sessions in a random order."""
    return events.sort(pl.col("session").hash(seed), maintain_order=True)


def auc(scores, truth):
    positives = truth.sum()
    return (rankdata(scores)[truth].sum() / positives - (positives + 1) / 2) / (~truth).sum()


def hits(scores, truth, false_alarms):
    """The share of anomalies above that quantile of the normal scores: one point of the ROC."""
    scores = np.asarray(scores)
    return np.mean(scores[truth] > np.quantile(scores[~truth], 1 - false_alarms))


def f1(alarms, truth, normal_weight=1.0):
    alarms = np.asarray(alarms)
    found = alarms[truth].sum()
    return 2 * found / (found + truth.sum() + normal_weight * alarms[~truth].sum())


ROC_COLUMNS = ("AUC", "Hits at 1.3%", "Hits at 5%")


def roc(result, truth):
    scores = result["score"]
    return f"{auc(scores, truth):.3f}", *(f"{hits(scores, truth, at):.0%}" for at in (0.013, 0.05))
