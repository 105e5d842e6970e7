"""First guesses at how a stream divides, from which symbols follow which."""

from collections.abc import Iterator

import numpy as np

from unbraid.core.arrays import Codes, Floats
from unbraid.core.kernels import kernel
from unbraid.separation.neighbors import follower_residuals, top_followers
from unbraid.separation.sample import Sample

# Up to this many symbols every pair is weighed; past it, only each symbol's strongest ties.
DENSE_SYMBOLS = 300
_TIES = 6
_MOST_CUTS = 48


def seed_families(sample: Sample) -> Iterator[list[Codes]]:
    """Families of partitions, as a label per symbol. Each family runs from coarse to fine."""
    size = len(sample.symbols)
    # A source's next event comes after about one event of each other source.
    horizons = [horizon for horizon in (2.0, 6.0, 18.0) if horizon <= max(2, size / 4)]
    if size > DENSE_SYMBOLS:
        for horizon in reversed(horizons):
            yield [_communities(sample, horizon)]
        return
    for horizon in reversed(horizons):
        residuals = follower_residuals(sample, horizon)
        yield _cuts(residuals**2 + residuals.T**2)
    yield _cuts(residuals + residuals.T)  # Sources that write in bursts.
    yield _cuts((residuals - residuals.T) ** 2)  # The paper's discriminator, blind to bursts.


def _cuts(similarity: Floats) -> list[Codes]:
    """The partitions into 2, 3, ... groups by average linkage."""
    from scipy.cluster.hierarchy import linkage

    size = len(similarity)
    pairs = similarity[np.triu_indices(size, 1)]
    labels = np.arange(size, dtype=np.int32)
    cuts = [labels]
    for step, (left, right, *_) in enumerate(linkage(pairs.max() - pairs, "average")[:-1]):
        labels = np.where((labels == left) | (labels == right), np.int32(size + step), labels)
        cuts.append(labels)
    return cuts[::-1][:_MOST_CUTS]


def _communities(sample: Sample, horizon: float) -> Codes:
    """Louvain's method on each symbol's strongest followers."""
    from scipy.sparse import csr_array

    size = len(sample.symbols)
    followers, residuals = top_followers(sample, horizon, _TIES)
    rows, ranks = np.nonzero((residuals > 0) & (followers != np.arange(size)[:, None]))
    ties = csr_array((residuals[rows, ranks] ** 2, (rows, followers[rows, ranks])), (size, size))
    graph = ties + ties.T
    labels = np.arange(size, dtype=np.int32)
    while True:
        nodes = graph.shape[0]
        community = np.arange(nodes, dtype=np.int32)
        strengths: Floats = graph.sum(axis=1)
        starts, targets = graph.indptr.astype(np.int32), graph.indices.astype(np.int32)
        fractions = strengths / max(strengths.sum(), 1.0)
        _move_nodes(starts, targets, graph.data, strengths, fractions, np.zeros(nodes), community)
        distinct, merged = np.unique(community, return_inverse=True)
        if len(distinct) == nodes:
            return labels
        labels = merged[labels].astype(np.int32)
        members = csr_array((np.ones(nodes), (np.arange(nodes), merged)))
        graph = (members.T @ graph @ members).tocsr()


@kernel
def _move_nodes(
    starts: Codes,
    targets: Codes,
    weights: Floats,
    strengths: Floats,
    fractions: Floats,
    pull: Floats,
    community: Codes,
) -> None:
    """Move nodes to the neighboring community that raises modularity most, until none moves.

    `fractions` holds each community's part of all strength; `pull` is zeros for scratch.
    """
    whole = 0.0
    for strength in strengths:
        whole += strength
    moved = whole > 0
    while moved:
        moved = False
        for node in range(len(community)):
            edges = range(starts[node], starts[node + 1])
            for edge in edges:
                if targets[edge] != node:
                    pull[community[targets[edge]]] += weights[edge]
            home = best = community[node]
            fractions[home] -= strengths[node] / whole
            record = pull[home] - strengths[node] * fractions[home] + 1e-9 * strengths[node]
            for edge in edges:
                rival = community[targets[edge]]
                gain = pull[rival] - strengths[node] * fractions[rival]
                if gain > record:
                    best, record = rival, gain
            for edge in edges:
                pull[community[targets[edge]]] = 0
            community[node] = best
            fractions[best] += strengths[node] / whole
            moved |= best != home
