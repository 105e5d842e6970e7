"""The default detector: on clean training data, on dirty data, and how true its p-values are."""

import numpy as np
import polars as pl

import unbraid as ub
from benchmarks.behavior.data import (
    HDFS_NORMAL_WEIGHT,
    ROC_COLUMNS,
    auc,
    f1,
    hits,
    labeled,
    roc,
    shuffled,
)

SEEDS = range(3)


def detection(folder):
    yield "Set", *ROC_COLUMNS, "Default alarms: hits", "false alarms", "Other"
    for job in (
        "sea",
        "sea --adapt",
        "sea --drift",
        "sea --drift --adapt",
        "hdfs",
        "hdfs --adapt",
        "adfa",
    ):
        name, adapt = job.split()[0], "--adapt" in job
        data = labeled(folder, name)
        profiles = ub.Profiles.learn(data.train, drift="--drift" in job)
        test, truth, other = data.test, data.truth, ""
        if job == "sea":
            named = profiles.identify(test).filter(~truth)
            right = (named["user"] == named["stated_user"]).mean()
            other = (
                f"names {right:.1%} of users, at mean confidence {named['confidence'].mean():.2f}"
            )
        result = profiles.score(test, adapt=adapt)
        alarms = result["alarm"].to_numpy()
        if name == "hdfs":
            other = f"F1 {f1(alarms, truth, HDFS_NORMAL_WEIGHT):.3f}"
        rates = f"{alarms[truth].mean():.1%}", f"{alarms[~truth].mean():.2%}"
        yield job, *roc(result, truth), *rates, other


def dirty_training(folder):
    """Anomalies move from the test set into training. Each cell is the worst of three draws."""
    shares = (0.001, 0.003, 0.01, 0.03, 0.05)
    yield "Anomalies in training", *(f"{share:.1%}" for share in shares), "3%, no training set"
    for name, measure in (("hdfs", "F1"), ("sea", "AUC"), ("adfa", "AUC")):
        data = labeled(folder, name)
        cells = [
            min(_with_anomalies(data, share, seed, measure) for seed in SEEDS) for share in shares
        ]
        cells.append(min(_without_training(data, seed, measure) for seed in SEEDS))
        yield f"{name} {measure}", *(f"{cell:.3f}" for cell in cells)


def _with_anomalies(data, share, seed, measure):
    count = round(share / (1 - share) * data.train["session"].n_unique())
    moved = np.random.default_rng(seed).choice(np.flatnonzero(data.truth), count, replace=False)
    train = pl.concat([data.train, data.test_sessions(moved)])
    result = ub.Profiles.learn(shuffled(train, seed)).score(data.test)
    if measure == "F1":
        return f1(result["alarm"], data.truth, HDFS_NORMAL_WEIGHT)
    return auc(np.delete(result["score"].to_numpy(), moved), np.delete(data.truth, moved))


def _without_training(data, seed, measure):
    normal, odd = np.flatnonzero(~data.truth), np.flatnonzero(data.truth)
    odd = np.random.default_rng(seed).choice(odd, round(0.03 / 0.97 * len(normal)), replace=False)
    result = ub.score(shuffled(data.test_sessions(np.append(normal, odd)), seed))
    truth = result["session"].is_in(data.test_sessions(odd)["session"].implode()).to_numpy()
    return f1(result["alarm"], truth) if measure == "F1" else auc(result["score"], truth)


def calibration(folder):
    """Real over requested false alarms, on ten random halvings of each set's normal sessions."""
    rates = (0.001, 0.005, 0.01, 0.05)
    yield "Real / requested false alarms", *(f"{rate:.1%}" for rate in rates)
    sets = {}
    for name in ("sea", "hdfs", "adfa"):
        data = labeled(folder, name)
        sets[name] = pl.concat([data.train, data.test_sessions(np.flatnonzero(~data.truth))])
    for name in ("receipt", "helpdesk", "bpic2012"):
        cases = pl.read_csv(folder / "cases" / f"{name}.csv.gz", infer_schema=False)
        sets[name] = cases.select("event", session="truth")
    for name, events in sets.items():
        p_values = []
        for seed in range(10):
            is_training = pl.col("session").hash(seed + 100) % 2 == 0
            profiles = ub.Profiles.learn(events.filter(is_training))
            p_values.append(profiles.score(events.filter(~is_training))["p_value"])
        yield name, *(f"{(pl.concat(p_values) <= rate).mean() / rate:.2f}" for rate in rates)


def limits(folder):
    """Why so few of ADFA-LD's attacks raise an alarm: no threshold would do better."""
    data = labeled(folder, "adfa")
    more = np.flatnonzero(~data.truth)[::2]
    rates = (0.001, 0.01, 0.05)
    yield "Traces learned", "AUC", *(f"Hits at {rate:.1%}" for rate in rates), "With a new call"
    for moved in (more[:0], more):
        train = pl.concat([data.train, data.test_sessions(moved)])
        result = ub.Profiles.learn(train).score(data.test)
        scores, truth = (
            np.delete(part, moved) for part in (result["score"].to_numpy(), data.truth)
        )
        is_new = np.delete(result["reason"].str.contains("new event").to_numpy(), moved)
        yield (
            f"{train['session'].n_unique():,}",
            f"{auc(scores, truth):.3f}",
            *(f"{hits(scores, truth, rate):.0%}" for rate in rates),
            f"{is_new[truth].mean():.1%} of attacks, {is_new[~truth].mean():.1%} of the normal",
        )
