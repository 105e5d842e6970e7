from random import Random

import numpy as np
import pytest

from tests.naive import similarity as naive
from unbraid.similarity.coding import Coder
from unbraid.similarity.cutoff import Cutoff
from unbraid.similarity.pairs import Pairs
from unbraid.similarity.shelves import Shelf
from unbraid.similarity.strategies.chunk_filter import TILE, ChunkFilter
from unbraid.similarity.strategy import Batch


def search(texts, size, cutoff):
    items = Coder().learn(texts)
    rows = items.present_rows
    chunks, batch = ChunkFilter.build(Shelf(items, rows), size), Batch(rows, rows + 1)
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


def test_one_spoiled_chunk_too_many_is_not_proposed():
    assert search(["#aaa" * 21 + "aaaa" * 30, "a" * 204], 4, Cutoff(20)) == ([], 0)


@pytest.mark.parametrize("cutoff", [{"min_similarity": 0.9}, {"max_edits": 7}])
def test_several_tiles_of_mixed_lengths_give_the_naive_pairs(cutoff):
    random = Random(0)
    texts = [naive.random_text(random, naive.LETTERS, random.randrange(150)) for _ in range(TILE)]
    texts += [naive.edited(random, naive.LETTERS, text, random.randrange(16)) for text in texts]
    found, _ = search([*texts, "x"], 4, Cutoff.of(**cutoff))
    assert found == naive.matches([*texts, "x"], [*texts, "x"], **cutoff, later_only=True)


def test_more_candidates_than_one_piece_holds_all_come():
    found, proposed = search([f"{'ab' * 30}{number:03}" for number in range(500)], 5, Cutoff(3))
    assert len(found) == proposed == 500 * 499 // 2
