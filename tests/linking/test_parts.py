from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import unbraid as ub
from tests.naive import linking as naive
from unbraid.core.arrays import offsets_of
from unbraid.linking import candidates, context
from unbraid.linking.beliefs import balance, blank_beliefs
from unbraid.linking.candidates import Pairs, Search, find_candidates
from unbraid.linking.chains import cases_of, choose_links
from unbraid.linking.crowding import with_crowds
from unbraid.linking.event_types import RARE, EventTypes
from unbraid.linking.log import CaseLog
from unbraid.linking.queues import places_in_line
from unbraid.linking.rules import rules_of
from unbraid.linking.timeouts import best_timeout_rule
from unbraid.linking.values import gather_values, message_parts
from unbraid.metrics.links import predecessors

seeds = pytest.mark.parametrize("seed", range(20))


def random_log(random, events=40):
    def draw(high, low=0):
        return random.integers(low, high, events).astype(np.int32)

    columns = [pl.Series(name, draw(4, -1)).replace(-1, None).cast(pl.String) for name in "xy"]
    never = np.zeros(events, np.bool_)
    times, values = np.cumsum(draw(3), dtype=np.int64), gather_values(columns, None, events)
    keys = np.empty((events, 0), np.int32)
    return CaseLog(draw(3), list("abc"), False, times, values, draw(8), never, never, keys)


def pairs_of(links, events):
    links = sorted(links, key=lambda link: link[1])
    counts = np.bincount([later for _, later in links], minlength=events)
    return links, Pairs(np.array([earlier for earlier, _ in links], np.int32), offsets_of(counts))


def all_pairs(events):
    return pairs_of([(a, b) for b in range(events) for a in range(b)], events)


@seeds
def test_scores_match_their_definition(seed):
    random = np.random.default_rng(seed)
    truth, scored = random.integers(0, 12, 30), random.random(30) < 0.7
    found = np.where(random.random(30) < 0.15, random.integers(0, 20, 30), truth)
    scores = ub.metrics.case_scores(truth, found, scored)
    assert (scores.link_f1, scores.exact_cases) == pytest.approx(naive.scores(truth, found, scored))


def test_scores_need_a_label_for_every_event():
    with pytest.raises(ub.UsageError, match="every event"):
        ub.metrics.case_scores("aab", "aa")


@seeds
def test_balancing_is_sinkhorns_scaling(seed):
    random = np.random.default_rng(seed)
    links, pairs = all_pairs(7)
    beliefs = blank_beliefs(pairs)
    for weights in (beliefs.weights, beliefs.starting, beliefs.ending):
        weights[:] = random.lognormal(0, 1, len(weights))
    balance(pairs, beliefs, 1000)
    weights = dict(zip(links, beliefs.weights, strict=True))
    exact = naive.scaled(weights, beliefs.starting, beliefs.ending)
    assert beliefs.chances == pytest.approx(list(exact.values()))


def test_two_cases_that_could_be_swapped_stay_in_doubt():
    _, pairs = pairs_of([(0, 2), (1, 2), (0, 3), (1, 3)], 4)
    beliefs = blank_beliefs(pairs)
    beliefs.weights[:] = [1.1e6, 1e6, 1e6, 1.1e6]
    balance(pairs, beliefs, 100)
    assert beliefs.chances == pytest.approx([0.5] * 4, abs=0.05)


@seeds
def test_places_in_line(seed):
    random = np.random.default_rng(seed)
    states, (links, pairs) = random.integers(0, 3, 14), all_pairs(14)
    chances = random.random(len(links)) / 5
    places = places_in_line(states, pairs, pairs, chances)
    for link, place in zip(links, places, strict=True):
        early, older, newer = naive.place_in_line(
            states, dict(zip(links, chances, strict=True)), *link
        )
        sizes = [int(2 * np.log2(1 + 4 * abs(count))) for count in (early, older, newer)]
        assert place == (2 * sizes[0] + (early < -0.1)) << 16 | sizes[1] << 8 | sizes[2]


@seeds
def test_an_event_remembers_its_chain(seed):
    log = random_log(np.random.default_rng(seed))
    before, anchors = predecessors(log.cases), np.where(log.codes == 0, np.arange(40), -1)
    side = context.side_of(before, log.codes, log.values, anchors.astype(np.int32), 1)
    for event, (facts, values) in enumerate(zip(*side, strict=True)):
        chain = naive.chain(before, event)
        assert facts[[context.FAR_END, context.LENGTH]].tolist() == [chain[-1], len(chain)]
        assert facts[context.ANCHOR] == next((at for at in chain if anchors[at] >= 0), -1)
        assert facts[context.TYPES] == sum({1 << int(log.codes[at]) for at in chain})
        recent = [value for value in dict.fromkeys(log.values.numbers[chain].flat) if value >= 0]
        kept = values[values >= 0].tolist()
        assert kept == recent[: len(kept)]
        assert len(kept) >= min(len(recent), 4)


@seeds
def test_candidates_are_the_latest_events_overall_and_per_value(seed, monkeypatch):
    monkeypatch.setattr(candidates, "_EVENTS_PER_CALL", 7)
    log = random_log(np.random.default_rng(seed)).without_cases()
    numbers, everyone, follows = (
        log.values.numbers,
        np.ones(40, np.bool_),
        np.ones((3, 3), np.bool_),
    )
    search = Search(Pairs.none(40), everyone, everyone, log.codes, follows, numbers, numbers, 3, 2)
    pairs = find_candidates(search, rules_of(log), len(log.values.fields), workers=2)
    for event in range(40):
        wanted = set(range(event)[-3:])
        for value in numbers[event][numbers[event] >= 0]:
            wanted |= set([at for at in range(event) if value in numbers[at]][-2:])
        assert sorted(pairs.earlier[pairs.later() == event]) == sorted(wanted)


@seeds
def test_no_chances_can_merge_known_cases_or_mix_keys(seed):
    random = np.random.default_rng(seed)
    log, (_, pairs) = random_log(random), all_pairs(40)
    keys = np.where(random.random(40) < 0.3, log.cases % 3, -1).astype(np.int32)
    known = np.where(random.random(40) < 0.4, log.cases, -1).astype(np.int32)
    rules = rules_of(replace(log, cases=known, keys=keys[:, None].copy()))
    before = choose_links(pairs, random.random(len(pairs.earlier)), rules, 0.5)
    cases = cases_of(before, known)
    assert (before >= 0).sum() > 15
    assert (cases == known)[known >= 0].all()
    assert all(len(set(keys[cases == case]) - {-1}) <= 1 for case in cases)


@seeds
def test_the_timeout_rule_is_at_its_best(seed):
    random = np.random.default_rng(seed)
    log, scored = random_log(random), np.arange(40) >= 15
    columns = [[0] * 40, *log.values.numbers.T]
    best = naive.best_timeout_f1(log.cases, log.times, columns, scored)
    assert best_timeout_rule(log, scored).scores.link_f1 == pytest.approx(best)


@pytest.mark.parametrize("tick", [0, 1_000_000])
def test_crowds_overlap_cases_and_keep_each_in_order(tick):
    log = random_log(np.random.default_rng(0), 300)
    steps = np.arange(300, dtype=np.int32)
    log = replace(log, codes=steps % 3, cases=steps // 3, times=steps.astype(np.int64) * tick)
    crowded = with_crowds(log, np.random.default_rng(0))
    assert (np.diff(crowded.times) >= 0).all()
    assert all(crowded.codes[crowded.cases == case].tolist() == [0, 1, 2] for case in range(200))
    assert np.count_nonzero(np.diff(crowded.cases[300:])) > 150


def test_message_parts_are_sorted_into_kinds():
    messages = pl.Series(["login bob from 10.0.0.1 port 50022 try 2 as 4f2a9c7b.", None])
    parts = message_parts(messages, np.array([0, -1], np.int32), ["login <*> from <*> port try as"])
    values = gather_values([], parts, 2)
    kinds = [values.labels[values.fields[number]].split(" in")[0] for number in values.numbers[0]]
    assert kinds == ["word", "address", "long number", "number", "id"]
    assert (values.numbers[1] == -1).all()


def test_a_new_template_stands_in_for_a_like_one():
    known = EventTypes(["Failed password for <*>", "Connection closed"], np.ones((3, 3), np.bool_))
    log = random_log(np.random.default_rng(0))
    log = replace(log, symbols=["Connection closed", "Failed password for root", "Rebooting"])
    assert (known.of(log) == np.array([2, RARE, RARE])[log.codes]).all()
    assert (known.of(replace(log, are_templates=True)) == np.array([2, 1, RARE])[log.codes]).all()
