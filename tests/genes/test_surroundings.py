import numpy as np
import pytest

from unbraid.genes.sites import MARGIN, SHAPES, _basis, padded_triples
from unbraid.genes.surroundings import TRIPLES, Surroundings


@pytest.mark.parametrize("shape", SHAPES)
def test_counted_bands_give_the_sums_over_every_offset(shape):
    random, basis = np.random.default_rng(0), _basis(shape)
    triples = padded_triples(random.choice(5, 600, p=[0.24] * 4 + [0.04]).astype(np.uint8))
    sites, amounts = MARGIN + np.array([0, 17, 300, 600]), random.normal(size=4)
    weights = (basis @ random.normal(size=basis.shape[1])).reshape(-1, TRIPLES)
    offsets = np.arange(shape.bands[0], shape.bands[-1])
    is_read = np.eye(TRIPLES)[triples[sites[:, None] + offsets]].reshape(len(sites), -1)

    around = Surroundings.of(triples, sites, shape.bands, shape.core)
    assert around.scores(weights) == pytest.approx(is_read @ weights.ravel())
    assert around.spread(amounts).ravel() @ basis == pytest.approx(amounts @ is_read @ basis)
