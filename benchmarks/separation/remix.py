"""Fresh mixes of real logs, with the system that wrote each line as the truth."""

import gzip
import io
import tarfile
from dataclasses import dataclass

import numpy as np
import polars as pl

from unbraid.core.events import Events
from unbraid.core.texts import Texts
from unbraid.separation.sample import draw_sample
from unbraid.templates import Dialect, read_log, template_messages

KINDS = ("coin", "burst", "clock")
_DAY = 86_400e6
_LINES = 2_000


@dataclass(frozen=True)
class Log:
    """One system's messages without their headers, and their times in microseconds."""

    system: str
    messages: np.ndarray
    times: np.ndarray

    def __getitem__(self, rows):
        return Log(self.system, self.messages[rows], self.times[rows])

    def __len__(self):
        return len(self.times)


def parse_log(system, data):
    blocks = list(read_log([data], Dialect.of_log(data)))
    messages = [block.messages[row] for block in blocks for row in range(len(block))]
    times = np.concatenate([block.times for block in blocks])
    return Log(system, np.array(messages, object), np.maximum.accumulate(times))


def loghub_logs(data):
    with tarfile.open(data / "logs/loghub.tar.xz") as archive:
        files = {
            entry.name: archive.extractfile(entry).read() for entry in archive if entry.isfile()
        }
    logs = []
    for name in sorted(name for name in files if name.endswith(".log")):
        log = parse_log(name.split("/")[-2], files[name])
        table = pl.read_csv(io.BytesIO(files[f"{name}_structured.csv"]), infer_schema=False)
        if len(table) == len(log):
            log = Log(log.system, table["Content"].fill_null("").to_numpy(), log.times)
        logs.append(log)
    return logs


def all_logs(data):
    """Loghub's samples, two longer logs of the same systems, and three business processes."""
    logs = loghub_logs(data)
    for system, name in (("Linux", "linux"), ("OpenSSH", "auth")):
        logs.append(parse_log(system, gzip.decompress((data / f"logs/{name}.log.gz").read_bytes())))
    for name in ("receipt", "helpdesk", "bpic2012"):
        table = pl.read_csv(data / f"cases/{name}.csv.gz", try_parse_dates=True).head(20_000)
        logs.append(Log(name, table["event"].to_numpy(), table["time"].dt.epoch("us").to_numpy()))
    return logs


def excerpt(log, random, varied):
    """2,000 lines in a row or, if `varied`, any number of them, at times thinned at random."""
    length = min(len(log), round(_LINES * 2 ** random.uniform(-2, 2)) if varied else _LINES)
    if varied and random.random() < 0.3:
        return log[np.sort(random.choice(len(log), min(length, len(log) // 2), replace=False))]
    start = random.integers(len(log) - length + 1)
    return log[start : start + length]


def remix(logs, kind, seed, varied=False):
    """A frame of `time`, `message` and `truth`.

    "coin" merges at random and "burst" in runs of about ten; "clock" keeps each log's own gaps,
    stretched to one day. With `varied`, the logs differ in length, and may start late or end early.
    """
    random = np.random.default_rng(seed)
    parts = []
    for log in (excerpt(log, random, varied) for log in logs):
        times = _TIMINGS[kind](log, random)
        if varied and random.random() < 0.2:
            extent = random.uniform(0.3, 0.9)
            times = times * extent + random.uniform(0, 1 - extent) * _DAY
        columns = {"time": times.astype(np.int64) // 1000, "message": log.messages.tolist()}
        parts.append(pl.DataFrame(columns).with_columns(truth=pl.lit(log.system)))
    mixed = pl.concat(parts).sort("time", maintain_order=True)
    return mixed.with_columns(pl.col("time").cast(pl.Datetime("ms")))


def sample_of(frame):
    """All of a mix as the engine sees it: the sample, and the wording of its templates."""
    codes, learned = template_messages(Texts.of(frame["message"]))
    times = frame["time"].dt.epoch("us").to_numpy(writable=True) if "time" in frame else None
    return draw_sample([Events(codes, times)], np.bincount(codes), len(codes), 0), learned.wording


def _coin_times(log, random):
    return np.sort(random.uniform(0, _DAY, len(log)))


def _burst_times(log, random):
    runs = np.cumsum(random.random(len(log)) < 0.1)
    starts = np.sort(random.uniform(0, _DAY, runs[-1] + 1))
    within = np.cumsum(random.exponential(10 ** random.uniform(3.5, 6), len(log)))
    return np.sort(starts[runs] + within - within[np.searchsorted(runs, runs)])


def _clock_times(log, random):
    return (log.times - log.times[0]) / max(log.times[-1] - log.times[0], 1) * _DAY


_TIMINGS = {"coin": _coin_times, "burst": _burst_times, "clock": _clock_times}
