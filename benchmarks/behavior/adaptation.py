"""What adapting does to an intruder who stays.

Half of SEA's users are learned. From their 21st test session on, a share of each one's sessions is
replaced by those of a user from the other half, whom the model has never seen.
"""

from contextlib import nullcontext
from unittest.mock import patch

import numpy as np
import polars as pl

import unbraid as ub
from benchmarks.behavior.data import labeled
from unbraid.behavior.adaptation import Gate

RATE, ARRIVAL, LATE = 0.01, 20, 70
SHARES = (1.0, 0.5, 0.2)


def adaptation(folder):
    data = labeled(folder, "sea")
    yield (
        f"Alarms at {RATE:.0%}, {LATE - ARRIVAL} to 80 sessions after the intruder came",
        *(f"Intruder has {share:.0%} of sessions" for share in SHARES),
        "Owner, with no intruder",
    )
    no_gate = patch.object(Gate, "admits", lambda _, users, p_values: p_values >= 0)
    for name, adapt, gate in (
        ("static", False, nullcontext()),
        ("--adapt", True, nullcontext()),
        ("learning every session", True, no_gate),
    ):
        with gate:
            yield name, *(f"{_late_alarms(data, share, adapt):.1%}" for share in (*SHARES, 0))


def _late_alarms(data, share, adapt):
    users = sorted(data.train["user"].unique())
    owners, hosts = users[:25], dict(zip(users[25:], users[:25], strict=True))
    sessions = data.test.group_by("user", "session", maintain_order=True).agg("event")
    sessions = sessions.with_columns(
        truth=data.truth,
        number=pl.int_range(pl.len()).over("user"),
        is_intruder=~pl.col("user").is_in(owners),
        user=pl.col("user").replace(hosts),
    )
    slots = sessions["number"] * 25 + sessions["user"].rank("dense") - 1
    is_taken = (np.random.default_rng(0).random(2500) < share) & (np.arange(2500) >= 25 * ARRIVAL)
    stream = sessions.filter(pl.col("is_intruder") == is_taken[slots]).sort("number", "user")
    profiles = ub.Profiles.learn(data.train.filter(pl.col("user").is_in(owners)))
    events = stream.select("user", "session", "event").explode("event")
    alarms = profiles.score(events, false_alarms=RATE, adapt=adapt)["alarm"]
    counted = stream["is_intruder"] if share else ~stream["truth"]
    return alarms.filter(counted & (stream["number"] >= LATE)).mean()
