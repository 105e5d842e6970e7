from random import Random

import numpy as np
import pytest

from tests.naive import similarity as naive
from unbraid.similarity.coding import Coder
from unbraid.similarity.cutoff import Cutoff
from unbraid.similarity.pairs import Pairs
from unbraid.similarity.shelves import Shelf
from unbraid.similarity.strategies import chunk_filter
from unbraid.similarity.strategies.chunk_filter import TILE, ChunkFilter
from unbraid.similarity.strategy import Batch


def search(texts, size, cutoff, sharing=1, built_for=None):
    items = Coder().learn(texts)
    rows = items.present_rows
    chunks = ChunkFilter.shared(Shelf(items, rows), built_for or cutoff, size, sharing)
    batch = Batch(rows, rows + 1)
    proposed = sum(piece.shape[1] for piece in chunks.propose(items, batch, cutoff))
    found = Pairs.join(chunks.find(items, batch, cutoff)).sorted()
    return list(
        map(tuple, np.stack([found.left, found.right, found.distance], 1).tolist())
    ), proposed


@pytest.mark.parametrize("size", [3, 5, 8])
@pytest.mark.parametrize("edits", [0, 1, 15, 16, 17, 31, 32, 64, 130])
def test_a_pair_whose_every_edit_spoils_a_chunk_is_found(size, edits):
    text = naive.random_text(Random(edits), naive.LETTERS, 2000)
    spoiled = list(text)
    spoiled[: edits * size : size] = "#" * edits
    assert search(["".join(spoiled), text], size, Cutoff(edits))[0] == [(0, 1, edits)]


@pytest.mark.parametrize("length", [97, 200, 403])
@pytest.mark.parametrize("edits", [5, 20])
def test_edits_that_move_every_later_chunk_as_far_as_they_can(length, edits):
    """Each also spoils a chunk, so that one chunk missed in the wrong zone would lose the pair."""
    random = Random(length)
    for _ in range(40):
        text = naive.random_text(random, naive.LETTERS, length)
        chunks = [text[at : at + 4] for at in range(0, length, 4)]
        early, changes = random.randint(0, edits), random.choices(("##", ""), k=2)
        places = [*range(early), *range(length // 4 - edits + early, length // 4)]
        for number, place in enumerate(places):
            chunk, change = chunks[place], changes[number >= early]
            chunks[place] = chunk[:2] + "#" + chunk[2:] if change else chunk[:1] + chunk[2:]
        texts = [text, "".join(chunks)]
        assert len(search(texts, 4, Cutoff(edits))[0]) == 1
        assert len(search(texts, 4, Cutoff(edits), built_for=Cutoff(1))[0]) == 1


def test_columns_are_shared_only_where_that_lets_few_through(monkeypatch):
    monkeypatch.setattr(chunk_filter, "_FEWEST_SHARED_TILES", 2)
    random = Random(0)
    for alphabet, sharing in ((naive.LETTERS, 2), ("ab", 1)):
        items = Coder().learn([naive.random_text(random, alphabet, 60) for _ in range(5 * TILE)])
        assert ChunkFilter.build(Shelf(items, items.present_rows), Cutoff(6), 4).sharing == sharing


def test_one_spoiled_chunk_too_many_is_not_proposed():
    assert search(["#aaa" * 21 + "aaaa" * 30, "a" * 204], 4, Cutoff(20)) == ([], 0)


@pytest.mark.parametrize("cutoff", [{"min_similarity": 0.9}, {"max_edits": 7}])
@pytest.mark.parametrize("sharing", [1, 2, 8])
def test_several_tiles_of_mixed_lengths_give_the_naive_pairs(cutoff, sharing):
    random = Random(0)
    texts = [naive.random_text(random, naive.LETTERS, random.randrange(150)) for _ in range(TILE)]
    texts += [naive.edited(random, naive.LETTERS, text, random.randrange(16)) for text in texts]
    found, _ = search([*texts, "x"], 4, Cutoff.of(**cutoff), sharing)
    assert found == naive.matches([*texts, "x"], [*texts, "x"], **cutoff, later_only=True)


def test_more_candidates_than_one_piece_holds_all_come():
    found, proposed = search([f"{'ab' * 30}{number:03}" for number in range(500)], 5, Cutoff(3))
    assert len(found) == proposed == 500 * 499 // 2
