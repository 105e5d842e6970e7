from pathlib import Path

import numpy as np
import polars as pl
import pytest

import unbraid as ub
from unbraid.datasets import mixture
from unbraid.metrics import adjusted_rand_index

EXAMPLES = Path(__file__).parents[2] / "examples"

# Each program has two jobs that run on clocks of their own, so only wording ties them together.
PROGRAMS = [
    [
        [
            "BlockManager: Reading block rdd_{}",
            "BlockManager: Found block rdd_{} locally",
            "BlockManager: Released lock",
        ],
        [
            "BlockManagerMaster: Sending heartbeat {}",
            "BlockManagerMaster: Heartbeat for rdd_{} acknowledged",
        ],
    ],
    [
        [
            "smtp accept, peer=10.0.0.{}, tls=yes",
            "smtp queued, size={}, relay=none",
            "smtp sent, delay={}, status=ok",
        ],
        ["smtp bounce, relay=none, tries={}", "smtp requeue, status=deferred, delay={}"],
    ],
    [["[GC] PAUSE BEGIN #{}", "[GC] SWEEP FREED #{} KB", "[GC] PAUSE END"]],
]


def log_of(programs, seed=0):
    random, rows = np.random.default_rng(seed), []
    for source, jobs in enumerate(programs):
        for steps, runs in zip(jobs, (300, 60), strict=False):
            for start in random.uniform(0, 36_000, runs):
                for number, step in enumerate(steps):
                    moment = start + 0.01 * number**3 + random.uniform(0, 0.005)
                    rows.append((int(moment * 1e6), step.format(random.integers(200)), source))
    frame = pl.DataFrame(sorted(rows), schema=["time", "message", "truth"], orient="row")
    return frame.with_columns(pl.col("time").cast(pl.Datetime("us")))


def agreement(log, **options):
    result = ub.split(log.drop("truth"), **options)
    return adjusted_rand_index(log["truth"].to_numpy(), result.labels), result


def test_workflows_come_from_timing_and_sources_from_wording_too():
    score, result = agreement(log_of(PROGRAMS))
    assert score == 1
    assert len(set(zip(result.labels, result.workflows, strict=True))) == 5
    assert "text" in result.evidence
    assert result.confidence.mean() > 0.9


@pytest.mark.parametrize("count", [1, 2, 3, 5, 9])
def test_a_given_number_of_sources_is_kept(count):
    score, result = agreement(log_of(PROGRAMS), sources=count)
    assert len(result.alphabets) == count
    assert (score == 1) == (count == 3)


def test_a_log_without_times_still_splits():
    assert agreement(log_of(PROGRAMS).drop("time"))[0] > 0.85


def test_one_program_is_one_source():
    assert agreement(log_of(PROGRAMS[:1]))[1].verdict == "one source"


def test_wording_alone_does_not_split_a_shuffled_log():
    log = log_of(PROGRAMS).with_columns(pl.col("message").shuffle(0))
    assert agreement(log)[1].verdict == "no structure"


def test_a_template_that_two_programs_print_neither_fuses_them_nor_goes_to_one():
    programs = [[[*jobs[0], "Connection closed"], *jobs[1:]] for jobs in PROGRAMS[:2]]
    log = log_of([*programs, PROGRAMS[2]])
    score, result = agreement(log)
    assert score > 0.99
    assert sum("Connection closed" in alphabet for alphabet in result.alphabets) == 2
    assert sum("Connection closed" in a for a in agreement(log, overlap=False)[1].alphabets) == 1


def test_a_log_that_is_plain_chains_is_split_by_order_whatever_it_says():
    mixed = mixture(6_000, sources=3)
    verbs = "opened closed started stopped paused resumed failed finished created deleted".split()  # noqa: SIM905
    messages = [f"job {verbs[symbol % 10]}{' again' * (symbol // 10)}" for symbol in mixed.symbols]
    assert agreement(pl.DataFrame({"message": messages, "truth": mixed.labels}))[0] == 1


def test_templates_past_the_searched_ones_are_placed_by_their_words(monkeypatch):
    monkeypatch.setattr("unbraid.separation.fit._LOG_TEMPLATES", 9)
    assert agreement(log_of(PROGRAMS))[0] == 1


@pytest.mark.parametrize(
    "messages", [["up"], ["disk is full"] * 5, ["disk is full", "retrying"] * 2]
)
def test_a_few_lines_show_no_structure(messages):
    assert ub.split(pl.DataFrame({"message": messages})).verdict == "no structure"


def test_the_recorded_example_splits_into_its_programs():
    result = ub.split(EXAMPLES / "app.log")
    truth = pl.read_csv(EXAMPLES / "app.truth.csv")
    programs = result.to_frame().select("line").join(truth, on="line", maintain_order="left")
    programs = programs[:, 1].rank("dense").to_numpy()
    assert ub.metrics.purity(programs, result.labels) == 1
    assert adjusted_rand_index(programs, result.labels) > 0.97
