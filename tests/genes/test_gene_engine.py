from random import Random

import numpy as np
import pytest
from scipy.special import logsumexp

import unbraid as ub
from tests.naive import genes as naive
from unbraid.genes import windows as cutting
from unbraid.genes.candidates import pair_sites
from unbraid.genes.choosing import Shortlist, choose_genes
from unbraid.genes.content import LEVELS, Content
from unbraid.genes.dna import STRETCH, encode, local_gc, words
from unbraid.genes.lattice import BASES_BEFORE_INTRON, JOINS, PARTIAL, Exons, Lattice
from unbraid.genes.lengths import LONG_INTRON, Lengths
from unbraid.genes.proteins import Proteins
from unbraid.genes.sites import DONOR, MARGIN, SHAPES, SiteModel, padded_triples
from unbraid.genes.structure import Example


def random_dna(length, seed, letters="ACGT"):
    return "".join(Random(seed).choices(letters, k=length))


def candidates(dna):
    def after(motif, shift):
        return np.array([at + shift for at in range(len(dna)) if dna.startswith(motif, at)], int)

    sites, codes = [after("ATG", 0), after("AG", 2), after("GT", 0)], encode(dna, "test")
    exons, _ = pair_sites(codes, padded_triples(codes), sites)
    columns = exons.starts, exons.ends, BASES_BEFORE_INTRON[exons.left_states]
    kinds = exons.left_states == 0, exons.right_states == 0
    return exons, list(zip(*(column.tolist() for column in columns + kinds), strict=True)), sites


@pytest.mark.parametrize("seed", range(12))
def test_candidates_are_all_the_open_exons(seed):
    dna = random_dna(150, seed, ["A", "C", "G", "T"] * 9 + ["N", "NNNN"] * (seed % 2))
    _, rows, sites = candidates(dna)
    assert sorted(rows) == sorted(naive.exons(dna, *(each.tolist() for each in sites)))


@pytest.mark.parametrize("seed", range(4))
def test_states_join_exactly_when_the_frame_holds_and_no_stop_forms(seed):
    dna = random_dna(160, seed, "AAACGGTTT")
    exons, rows, _ = candidates(dna)
    mirrored = exons.mirrored(len(dna))
    for i, earlier in enumerate(rows):
        for j, later in enumerate(rows):
            expected = naive.may_follow(dna, earlier, later) or (earlier[4] and later[3])
            assert JOINS[exons.right_states[i], exons.left_states[j]] == expected
            assert JOINS[mirrored.right_states[j], mirrored.left_states[i]] == expected


def test_a_repeat_has_a_bounded_number_of_candidates():
    assert 1000 < len(candidates("CAGGTC" * 1000)[0]) <= 13_000


def random_exons(seed, count=13):
    random = np.random.default_rng(seed)
    starts = random.integers(0, 40, count) * 50
    ends = starts + random.integers(1, 4, count) * 50
    left, right = random.choice([0, 0, 1, 3, 2, 5, 7, 9], (2, count))
    exons = Exons(starts, ends, left, right, np.zeros(count, bool), random.normal(4, 3, count))
    return exons, list(zip(starts, ends, left, right, exons.scores, strict=True))


@pytest.mark.parametrize("seed", range(20))
def test_probabilities_are_sums_over_all_chains(seed):
    exons, rows = random_exons(seed)
    introns = np.random.default_rng(seed).normal(-2, 1, LONG_INTRON + 1)
    introns[:20], slope = -np.inf, -0.002

    def gap(right, left, length):
        if not JOINS[right, left]:
            return -np.inf
        return (
            introns[min(length, LONG_INTRON)] + slope * max(length - LONG_INTRON, 0) if left else 0
        )

    def edge(state, distance):
        return PARTIAL + slope * distance if state else 0

    weights, chains = zip(*naive.chains(rows, gap, edge, 2200), strict=True)
    shares = np.exp(weights - logsumexp(weights))
    chances = Lattice(exons, 2200, Lengths(None, introns, slope)).chances(exons.scores)
    assert chances.log_total == pytest.approx(logsumexp(weights), abs=1e-5)
    expected = [shares @ [row in chain for chain in chains] for row in range(len(rows))]
    assert chances.of_exons == pytest.approx(expected, abs=1e-5)
    inside = shares @ [bool(chain and rows[chain[0]][2]) for chain in chains]
    assert chances.begins_in_gene == pytest.approx(inside, abs=1e-5)


@pytest.mark.parametrize("seed", range(20))
def test_the_chosen_chain_gains_the_most(seed):
    exons, rows = random_exons(seed)
    exons.scores[:] *= 8
    rows = [(*row[:4], 8 * row[4]) for row in rows]

    def gap(right, left, length):
        return 0 if JOINS[right, left] and (length >= 20 or not left) else -np.inf

    _, best = max(naive.chains(rows, gap, lambda *_: 0, 2200))
    shortlist = Shortlist(exons, np.ones(len(rows)), np.zeros((2, len(rows))), 0.0)
    chosen = [(e.start, e.end) for gene in choose_genes([shortlist], 20) for e in gene.exons]
    assert chosen == [rows[row][:2] for row in best]


def test_sensors_add_up_their_tables():
    random, dna = np.random.default_rng(0), encode(random_dna(300, 0, "ACGT" * 9 + "N"), "test")
    bands, triples = SHAPES[DONOR].bands, padded_triples(dna)
    site = SiteModel(DONOR, None, random.normal(size=(bands[-1] - bands[0], 65)))
    for at in (0, 150, 300):
        expected = sum(
            row[triples[MARGIN + at + bands[0] + i]] for i, row in enumerate(site.weights)
        )
        assert site.scores(triples, np.array([at])) == pytest.approx([expected])
    content = Content(np.linspace(0.2, 0.8, LEVELS), random.normal(size=(1, LEVELS, 3, 4097)))
    gc, hexamers = np.array([0.2, 0.81, 0.52, 0.0, 0.39]), words(dna, 6)
    levels = abs(gc[:, None] - content.gc_levels).argmin(axis=1)
    for frame in range(3):
        terms = [
            content.log_ratios[0, levels[i // STRETCH], (i - frame) % 3, hexamers[i]]
            for i in range(300)
        ]
        assert content.sums(dna, gc)[0, frame, 1:] == pytest.approx(np.cumsum(terms))


def test_gc_content_is_local_and_ignores_unknown_bases():
    gc = local_gc(encode("GCN" * 2000 + "ATN" * 2000, "test"))
    assert gc[[0, len(gc) // 2, -1]] == pytest.approx([1, 0.5, 0], abs=0.02)


def test_a_known_protein_is_found_in_its_frame_through_silent_changes():
    codons = Random(0).choices(["GC", "GG", "CC", "AC", "GT", "CT", "TC", "CG"], k=80)
    known, changed = ("".join(codon + third for codon in codons) + "TAA" for third in "AC")
    proteins = Proteins.of([Example(encode(known, "a"), np.array([0]), np.array([len(known)]))])
    dna = encode("T" * 100 + changed + "T" * 100, "b")
    sums = proteins.sums(padded_triples(dna)[MARGIN + 2 :][: len(dna) + 3])
    assert sums[1, -1] > 300
    assert sums[1, 33] == 0 < sums[1, 34]
    assert sums[1, 112] < sums[1, 113] == sums[1, -1]


@pytest.mark.parametrize("length", [0, 1, 119, 120, 121, 220, 221, 1000])
def test_window_cores_tile_a_sequence(monkeypatch, length):
    monkeypatch.setattr(cutting, "CORE", 100)
    monkeypatch.setattr(cutting, "MARGIN", 20)
    dna = encode(random_dna(length, 0), "test")
    cut = list(cutting.windows("test", np.array_split(dna, 7)))
    assert [w.offset + at for w in cut for at in w.core] == list(range(length))
    assert all((w.dna == dna[w.offset :][: len(w.dna)]).all() for w in cut)
    assert [w.is_last for w in cut] == [False] * (len(cut) - 1) + [True]


def test_accuracy_has_the_textbook_values():
    truth, found = [1] * 4 + [0] * 6, [1, 1, 1, 0, 1, 1, 0, 0, 0, 0]
    accuracy = ub.metrics.coding_accuracy(truth, found)
    assert accuracy.ac == pytest.approx((3 / 4 + 3 / 5 + 4 / 6 + 4 / 5) / 2 - 1)
    assert accuracy.mcc == pytest.approx(np.corrcoef(truth, found)[0, 1])
