from random import Random

import pytest

import unbraid as ub
from tests.naive import similarity as naive


def twins(alphabet, change, count=200, length=600):
    random = Random(0)
    originals = [naive.random_text(random, alphabet, length) for _ in range(count)]
    return originals + [change(random, text) for text in originals]


@pytest.mark.parametrize("alphabet", naive.ALPHABETS[1:], ids=len)
def test_random_edits_are_found_and_measured_exactly(alphabet):
    items = twins(alphabet, lambda random, text: naive.edited(random, alphabet, text, 50))
    recalls = []
    found = ub.join(items, min_similarity=0.9, approximate=True, on_recall=recalls.append)
    assert naive.rows_of(found) == naive.matches(items, items, min_similarity=0.9, later_only=True)
    assert len(found) == 200
    assert [recall.estimate for recall in recalls] == [1]


def test_evenly_spaced_edits_defeat_anchors_and_the_sample_says_so():
    def every_twelfth(_, text):
        return "".join("N" if place % 12 == 0 else base for place, base in enumerate(text))

    items = twins("ACGT", every_twelfth)
    with pytest.warns(UserWarning, match="Recall is about 0.0%"):
        assert ub.join(items, max_edits=50, approximate=True).is_empty()
    assert len(ub.join(items, max_edits=50)) == 200


def test_repetitive_items_have_no_anchors_and_are_still_found():
    items = twins("ACGT", lambda _, text: text[:-1] + "N", count=150)
    items += ["A" * 600, "A" * 300 + "C" + "A" * 299, "AC" * 300, "CA" * 300]
    found = ub.join(items, max_edits=30, approximate=True)
    assert naive.rows_of(found) == naive.matches(items, items, max_edits=30, later_only=True)


def test_a_large_family_is_not_skipped_as_too_common():
    items = naive.families(Random(1), naive.LETTERS, 300, [800], edits=15, founders=1)
    assert len(ub.join(items, max_edits=40, approximate=True)) == 300 * 299 // 2


def test_short_items_are_searched_exactly_and_need_no_estimate():
    items, recalls = naive.families(Random(0), "ab", 400, [9], edits=3), []
    found = ub.join(items, max_edits=2, approximate=True, on_recall=recalls.append)
    assert found.equals(ub.join(items, max_edits=2))
    assert not recalls


def test_an_index_keeps_its_method_and_seed(tmp_path):
    items = twins("ACGT", lambda random, text: naive.edited(random, "ACGT", text, 30), count=300)
    index = ub.EditIndex(items[:300], max_edits=40, approximate=True, seed=3)
    index.save(tmp_path / "index")
    loaded = ub.load(tmp_path / "index")
    assert loaded.within(items[300:], workers=4).equals(index.within(items[300:], workers=1))
    assert loaded.nearest(items[300:])["match"].to_list() == list(range(300))
    assert loaded.recall(items[300:], sample=50) == ub.Recall(50, 50, 50)
