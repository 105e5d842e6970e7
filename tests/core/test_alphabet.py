import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from unbraid import InputError
from unbraid.core.alphabet import UNKNOWN, Alphabet


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([0, 1, 7, 255, -3, 2**40])) | st.lists(st.text("ab7", max_size=2)))
def test_every_container_gives_codes_in_order_of_appearance(symbols):
    distinct = list(dict.fromkeys(symbols))
    for container in (list, tuple, iter, np.array, pl.Series, pd.Series):
        alphabet = Alphabet()
        assert alphabet.learn(container(symbols)).tolist() == list(map(distinct.index, symbols))
        assert list(alphabet) == distinct


def test_accents_are_one_symbol_however_typed():
    alphabet = Alphabet()
    assert alphabet.learn(["\u00e9", "e\u0301", "e"]).tolist() == [0, 0, 1]
    assert alphabet.encode("e\u0301😀").tolist() == [0, UNKNOWN]


def test_ids_that_look_like_numbers_or_nulls_stay_apart():
    assert Alphabet().learn(["007", "7", 7, "NA", None, ""]).tolist() == [0, 1, 2, 3, 4, 5]


@pytest.mark.parametrize(
    "sequence",
    [
        [1.5, None, float("nan"), 1.5],
        [1.5, pd.NA, pd.NaT, 1.5],
        np.array([1.5, np.nan, np.nan, 1.5]),
        pl.Series([1.5, None, float("nan"), 1.5]),
        pl.Series([1, None, None, 1]),
        pl.Series(["a", None, None, "a"], dtype=pl.Categorical),
        pd.Series(["a", None, pd.NA, "a"]),
    ],
)
def test_every_missing_value_is_one_symbol(sequence):
    alphabet = Alphabet()
    assert alphabet.learn(sequence).tolist() == [0, 1, 1, 0]
    assert alphabet[1] is None


@pytest.mark.parametrize("sequence", [np.zeros((2, 2)), [[1], [2]], 5])
def test_what_is_not_one_sequence_is_refused(sequence):
    with pytest.raises(InputError):
        Alphabet().learn(sequence)
