import numpy as np
import polars as pl
import pytest

from unbraid.core.events import Events
from unbraid.core.sequences import Sequences
from unbraid.core.texts import Texts


@pytest.mark.parametrize("strings", [[], [""], ["", "a😀", "", "x" * 40]])
def test_texts_give_back_their_strings_from_writable_arrays(strings):
    texts = Texts.of(strings)
    assert [texts[row] for row in range(len(texts))] == strings
    assert all(array.flags.writeable for array in (texts.data, texts.starts, texts.ends))


def test_texts_of_a_sliced_column_with_nulls():
    texts = Texts.of(pl.Series(["skipped", "a", None, "bc"])[1:]).take(np.array([2, 1, 0]))
    assert [texts[row] for row in range(3)] == ["bc", "", "a"]


def test_sequences_keep_empty_members():
    sequences = Sequences.of(np.array(part, np.int32) for part in ([1, 2], [], [3]))
    assert [part.tolist() for part in sequences] == [[1, 2], [], [3]]
    assert (sequences.lengths.tolist(), sequences[2].tolist()) == ([2, 0, 1], [3])
    assert len(Sequences.of([])) == 0


def test_joined_events_have_times_only_if_every_part_has():
    timed = Events(np.array([1, 2], np.uint8), np.array([10, 20]))
    assert Events.join([timed, timed[1:]]).times.tolist() == [10, 20, 20]
    untimed = Events.join([timed, Events(np.array([300], np.int32))])
    assert (untimed.codes.tolist(), untimed.times) == ([1, 2, 300], None)
