"""The known messages to show beside a verdict: found by sketch, and ranked by edit distance."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import polars as pl

from unbraid.core.arrays import Floats, Ints
from unbraid.spam.features import items_of
from unbraid.spam.memory import NAMES, Memory
from unbraid.spam.message import EXCERPT_BYTES

NEIGHBORS = 3
COLUMNS = ("number", "spam", "similarity", *NAMES)
# Fewer pairs than this do not repay loading the kernels that measure many at once.
_MANY_PAIRS = 200


def nearest_texts(rows: Ints, resemblance: Floats) -> Ints:
    """Of what `Memory.nearest` found, as many rows nearest in text, whatever their label."""
    count = rows.shape[3]
    order = np.argsort(-resemblance[:, 0].reshape(-1, 2 * count), kind="stable")[:, :count]
    return np.take_along_axis(rows[:, 0].reshape(-1, 2 * count), order, axis=1)


def evidence(memory: Memory, excerpts: Sequence[bytes], candidates: Ints, count: int) -> pl.Series:
    """For each excerpt a list of its most similar candidates, which are rows of the memory."""
    candidates = np.sort(candidates, axis=1)
    owners, places = np.nonzero(np.diff(candidates, axis=1, prepend=-1))  # Each row once.
    rows = candidates[owners, places]
    ours = [excerpts[owner] for owner in owners.tolist()]
    similarity = _similarities(ours, memory.excerpts(rows))
    found = memory.describe(rows).with_columns(similarity=similarity, owner=owners)
    ranked = found[np.argsort(-similarity, kind="stable")]
    lists = ranked.group_by("owner").agg(nearest=pl.struct(COLUMNS).head(count))
    everyone = pl.DataFrame({"owner": np.arange(len(excerpts))})
    return everyone.join(lists, "owner", "left", maintain_order="left")["nearest"].fill_null([])


def _similarities(ours: list[bytes], theirs: list[bytes]) -> Floats:
    if len(ours) < _MANY_PAIRS:
        from rapidfuzz.distance import Levenshtein

        distances = np.array([*map(Levenshtein.distance, ours, theirs)], np.int64)
    else:
        from unbraid.similarity.cutoff import Cutoff
        from unbraid.similarity.verifiers.verify import verify

        pairs, cutoff = np.arange(len(ours), dtype=np.int32), Cutoff.of(EXCERPT_BYTES, None)
        found = verify(items_of(ours), items_of(theirs), pairs, pairs, cutoff, EXCERPT_BYTES)
        distances = found.sorted().distance.astype(np.int64)
    longer = np.array([*map(max, map(len, ours), map(len, theirs))], np.int64)
    return 1 - distances / np.maximum(longer, 1)
