import zlib
from random import Random

import numpy as np
import pytest

import unbraid as ub
from tests.naive import similarity as naive
from tests.saved.crafting import crafted
from unbraid.core.model_files import ModelFile
from unbraid.similarity.coding import Coder
from unbraid.similarity.corpus import Corpus
from unbraid.similarity.cutoff import Cutoff
from unbraid.similarity.pairs import Pairs
from unbraid.similarity.saved_filters import LAYOUT, SavedFilter, filter_parts
from unbraid.similarity.strategies.anchors import Anchors
from unbraid.similarity.strategies.chunk_filter import ChunkFilter
from unbraid.similarity.strategies.counts import CountFilter, sketch
from unbraid.similarity.strategies.partition import Partition
from unbraid.similarity.strategy import Batch

TEXTS = list(dict.fromkeys(naive.families(Random(0), "ACGT", 60, range(300, 400), edits=5)))
CUTOFF = Cutoff(10)
BUILDS = {
    "partition": lambda shelf: Partition.build(shelf, CUTOFF),
    "counts": lambda shelf: CountFilter(shelf, 4, sketch(shelf.items, shelf.by_length, 4, 1024)),
    "chunks": lambda shelf: ChunkFilter.shared(shelf, CUTOFF, 8, 2),
    "anchors": lambda shelf: Anchors.build(shelf, 12, seed=0),
}
CHECKSUMS = {
    1: {"partition": 1508903828, "counts": 2062060964, "chunks": 343665693, "anchors": 3654295023}
}


@pytest.fixture(scope="module")
def shelf():
    return Corpus(Coder().learn(TEXTS)).planners[0].shelf


def file_of(shelf, name):
    return ModelFile("test", *filter_parts(BUILDS[name](shelf), CUTOFF))


def matches(shelf, file):
    restored = SavedFilter(file, "", dict(file.fields), shelf, CUTOFF).restore()
    found = Pairs.merge(restored.find(shelf.items, Batch(shelf.members, shelf.members + 1), CUTOFF))
    return list(map(tuple, np.column_stack(found.columns).tolist()))


@pytest.mark.parametrize("name", BUILDS)
def test_a_restored_filter_finds_every_match(shelf, name):
    expected = naive.matches(TEXTS, TEXTS, max_edits=10, later_only=True)
    assert matches(shelf, file_of(shelf, name)) == expected


def test_a_change_of_layout_raises_its_number(shelf):
    """Otherwise an index that was saved before the change would silently miss matches."""
    arrays = {name: file_of(shelf, name).arrays.values() for name in BUILDS}
    checksums = {name: zlib.crc32(b"".join(map(bytes, own))) for name, own in arrays.items()}
    assert checksums == CHECKSUMS[LAYOUT]


@pytest.mark.parametrize("name", BUILDS)
def test_a_crafted_filter_is_refused_or_reports_only_true_matches(shelf, name):
    true, refused = set(naive.matches(TEXTS, TEXTS, max_edits=10)), 0
    for change, file in crafted(file_of(shelf, name)):
        try:
            assert set(matches(shelf, file)) <= true, change
        except ub.ModelFileError:
            refused += 1
    assert refused


def test_a_loaded_index_does_not_build_its_anchors_again(tmp_path, monkeypatch):
    reads = naive.families(Random(0), "ACGT", 300, [400], edits=5, founders=100)
    index = ub.EditIndex(reads, max_edits=10, approximate=True)
    index.save(tmp_path / "index")
    monkeypatch.setattr(Anchors, "build", lambda *_: pytest.fail("built again"))
    assert ub.load(tmp_path / "index").within(reads).equals(index.within(reads))
