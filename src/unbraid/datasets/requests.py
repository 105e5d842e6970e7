"""A log of overlapping requests, with the true request of every line."""

from datetime import UTC, datetime

import numpy as np
import polars as pl

from unbraid.core.errors import UsageError

# Each step's message, the median seconds before it, and the steps that may follow.
_STEPS = {
    "open": ("checkout opened by {user} from {address}", 0.0, {"cart": 0.9, "expired": 0.1}),
    "cart": ("cart loaded for {user} with {items} items", 0.05, {"stock": 1.0}),
    "stock": ("stock reserved under order {order}", 0.2, {"charge": 0.9, "expired": 0.1}),
    "charge": ("charging card for order {order}", 0.5, {"paid": 0.8, "declined": 0.2}),
    "declined": ("payment declined by the gateway", 0.8, {"charge": 0.6, "close": 0.4}),
    "paid": ("payment accepted after {items} checks", 0.6, {"mail": 1.0}),
    "mail": ("receipt for order {order} mailed to {user}", 0.3, {"close": 1.0}),
    "expired": ("session of {user} expired", 2.0, {"close": 1.0}),
    "close": ("connection from {address} closed", 0.02, {}),
}
_USUAL_SECONDS = 2.7
_FIRST_MICROSECOND = int(datetime(2026, 3, 2, 9, tzinfo=UTC).timestamp() * 1e6)


def checkouts(requests: int, *, at_once: float = 3.0, seed: int = 0) -> pl.DataFrame:
    """The columns `time`, `message` and `request`, in time order, about seven rows a request.

    No value is on all the lines of a request, and some lines have none that helps.

    Args:
        at_once: About how many requests are open at any moment.

    >>> checkouts(10)["request"].n_unique()
    10
    """
    if requests < 0 or not at_once > 0:
        raise UsageError("requests must be 0 or more, and at_once above 0.")
    random, rows = np.random.default_rng(seed), []
    starts = np.cumsum(random.exponential(_USUAL_SECONDS / at_once, requests))
    for request, seconds in enumerate(starts.tolist()):
        user, step = int(random.integers(200)), "open"
        values = {"user": f"user{user}", "address": f"192.0.2.{user % 40 + 1}"}
        values["order"] = str(random.integers(100_000, 1_000_000))
        while step:
            message, pause, onward = _STEPS[step]
            seconds += pause * random.lognormal(0, 0.4)
            text = message.format(items=random.integers(2, 6), **values)
            rows.append((_FIRST_MICROSECOND + round(seconds * 1e3) * 1000, text, f"r{request + 1}"))
            draw = random.random()
            step = next((name for name, share in onward.items() if (draw := draw - share) < 0), "")
    schema = {"time": pl.Int64, "message": pl.String, "request": pl.String}
    frame = pl.DataFrame(rows, schema, orient="row").sort("time", maintain_order=True)
    return frame.with_columns(pl.col("time").cast(pl.Datetime("us", "UTC")))
