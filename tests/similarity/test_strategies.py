import itertools
import os
import subprocess
import sys
import time
from pathlib import Path
from random import Random

import numpy as np
import pytest

import unbraid as ub
from tests.naive import similarity as naive
from unbraid.similarity import planner, search
from unbraid.similarity.coding import Coder
from unbraid.similarity.corpus import Corpus
from unbraid.similarity.cutoff import Cutoff
from unbraid.similarity.methods import Exact
from unbraid.similarity.pairs import Pairs
from unbraid.similarity.strategies.partition import Partition
from unbraid.similarity.strategy import Batch

METHODS = ("auto", "partition", "counts", "scan")
SHAPES = {
    "words": (1500, range(11), 3, [{"max_edits": k} for k in (0, 1, 2, 3)]),
    "names": (700, range(14, 18), 5, [{"max_edits": 4}, {"min_similarity": 0.8}]),
    "reads": (900, range(60, 70), 8, [{"max_edits": 5}, {"min_similarity": 0.95}]),
    "pages": (90, range(200, 700), 90, [{"max_edits": 70}, {"min_similarity": 0.85}]),
    "mixed": (120, range(300), 9, [{"max_edits": 400}, {"min_similarity": 0}]),
}


@pytest.mark.parametrize("alphabet", naive.ALPHABETS, ids=len)
@pytest.mark.parametrize("shape", SHAPES)
def test_every_strategy_equals_brute_force(alphabet, shape):
    count, lengths, edits, cutoffs = SHAPES[shape]
    items = naive.families(Random(shape), alphabet, count, lengths, edits, founders=count // 12)
    queries, rest = items[: count // 5], items[count // 5 :]
    for cutoff in cutoffs:
        within = naive.matches(items, items, **cutoff, later_only=True)
        across = naive.matches(queries, rest, **cutoff)
        assert within
        for method in METHODS:
            assert naive.rows_of(ub.join(items, **cutoff, method=method)) == within
            assert naive.rows_of(ub.join(queries, rest, **cutoff, method=method)) == across


@pytest.mark.parametrize("built_for", [Cutoff(1), Cutoff(4), Cutoff(0, 1, 8)], ids=str)
def test_a_partition_answers_other_cutoffs_than_its_own(built_for):
    texts = naive.families(Random(0), "ACGT", 2500, [12, 36, 37], edits=4, founders=90)
    texts = list(dict.fromkeys(texts))
    items = Coder().learn(texts)
    partition = Partition.build(Corpus(items).planners[0].shelf, built_for)
    rows = np.arange(300, dtype=np.int32)
    for cutoff in (*({"max_edits": k} for k in range(7)), {"min_similarity": 0.92}):
        found = Pairs.join(
            partition.find(items, Batch(rows, rows * 0), Cutoff.of(**cutoff))
        ).sorted()
        columns = found.left.tolist(), found.right.tolist(), found.distance.tolist()
        assert list(zip(*columns, strict=True)) == naive.matches(texts[:300], texts, **cutoff)


@pytest.mark.parametrize(
    ("count", "length", "edits", "expected"),
    [
        (20_000, 40, 2, "partition"),
        (4000, 12, 7, "scan"),
        (20_000, 12, 4, "tiles"),
        (50, 10, 1, "scan"),
    ],
)
def test_the_planner_picks_the_clear_winner(count, length, edits, expected):
    random = Random(0)
    items = Coder().learn([naive.random_text(random, "ACGT", length) for _ in range(count)])
    (plan,) = Exact().plans(Corpus(items), Cutoff(edits), count, 1)
    assert plan.strategy.name == expected


def test_a_few_queries_at_a_time_get_a_plan_of_their_own():
    random = Random(0)
    items = Coder().learn([naive.random_text(random, naive.LETTERS, 8) for _ in range(60_000)])
    (chooser,) = Corpus(items).planners
    for_many = chooser.plan(Cutoff(4), len(items))
    assert for_many.strategy.name == "tiles"
    assert chooser.plan(Cutoff(4), 1).seconds_per_query > for_many.seconds_per_query
    assert chooser.plan(Cutoff(4), 1000) is for_many


def test_one_slow_trial_does_not_mislead_the_planner(monkeypatch):
    elapsed = itertools.accumulate(itertools.chain([0, 100], itertools.repeat(0)))
    monkeypatch.setattr(planner, "_clock", lambda: time.thread_time() + next(elapsed))
    items = Coder().learn(naive.families(Random(0), naive.LETTERS, 20_000, [20], 9, founders=9000))
    (plan,) = Exact().plans(Corpus(items), Cutoff(1), len(items), 1)
    assert plan.strategy.name == "partition"


@pytest.mark.parametrize("method", METHODS)
def test_full_blocks_are_cut_up_and_workers_change_nothing(method, monkeypatch):
    monkeypatch.setattr(search, "_MOST_PAIRS_IN_BLOCK", 3000)
    items = naive.families(Random(0), "ab", 900, range(4, 9), edits=2)
    expected = naive.matches(items, items, max_edits=3, later_only=True)
    for workers in (1, 8):
        tables = list(ub.join_blocks(items, max_edits=3, method=method, workers=workers))
        assert max(map(len, tables)) <= 3000
        assert [row for table in tables for row in naive.rows_of(table)] == expected


def test_a_processor_without_vector_extensions_gives_the_same_answers():
    script = """
from random import Random
import unbraid as ub
from tests.naive import similarity as naive
items = naive.families(Random(0), "ACGT", 1200, [9, 20, 50], edits=4, founders=60)
expected = naive.matches(items, items, max_edits=3, later_only=True)
for method in ("partition", "counts", "scan"):
    print(naive.rows_of(ub.join(items, max_edits=3, method=method)) == expected)
"""
    environment = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_BOUNDSCHECK": "1"}
    root = Path(__file__).parents[2]
    output = subprocess.check_output([sys.executable, "-c", script], env=environment, cwd=root)
    assert output.split() == [b"True"] * 3
