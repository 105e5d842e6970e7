"""From scores to p-values, by the scores that training sessions got when they were held out."""

from __future__ import annotations

import numpy as np

from unbraid.core.arrays import Floats

# The highest scores, which set the scale of the tail. More would hide a tail that is heavy.
TAIL = 10
_SMALLEST_P_VALUE = 1e-300


def p_values(scores: Floats, normal: Floats, resolution: float) -> Floats:
    """The share of normal sessions expected to score as high; 1 if there are too few to say.

    Among the `normal` scores, which are sorted, that is a rank. Past the tenth highest it follows
    an exponential tail whose scale is uncertain, which makes it a Lomax law.

    >>> p_values(np.array([0.0, 50.5, 99, 200]), np.arange(100.0), 0.01).round(4).tolist()
    [1.0, 0.495, 0.0205, 0.0]
    """
    top = min(TAIL, len(normal) - 1)
    if top < 1:
        return np.ones(len(scores))
    body, edge = normal[:-top], normal[-top - 1]
    scale = max((normal[-top:] - edge).mean(), resolution)
    tail = (top + 1) * (1 + np.maximum(scores - edge, 0) / (top * scale)) ** -float(top)
    # A normal score just below still counts in part. Else, where many sessions are alike, a
    # rounding error would lift them all above their peers.
    below = np.searchsorted(body, scores)
    sums = np.append(-np.inf, np.logaddexp.accumulate(body / resolution))
    nearly = np.exp(sums[below] - scores / resolution)
    shares: Floats = (len(body) - below + nearly + tail) / (len(normal) + 1)
    return shares.clip(_SMALLEST_P_VALUE, 1)
