import numpy as np
import pytest

from unbraid.similarity.pairs import Pairs


@pytest.mark.parametrize(
    ("count", "queries", "items", "edits"),
    [
        (0, 1, 1, 1),
        (50, 1, 1, 1),
        (9000, 40, 1000, 4),
        (9000, 4000, 1 << 20, 4),
        (9000, 4, 1 << 28, 8),
        (500, 2**31 - 1, 2**31 - 1, 1 << 24),
    ],
)
def test_merging_sorts_keys_of_every_width(count, queries, items, edits):
    random = np.random.default_rng(0)
    rows = random.integers([queries, items, edits], size=(count, 3), dtype=np.int32)
    parts = [Pairs(*map(np.ascontiguousarray, part.T)) for part in np.array_split(rows, 3)]
    merged = Pairs.merge(parts)
    found = np.column_stack([merged.left, merged.right, merged.distance])
    assert found.tolist() == sorted(rows.tolist())
