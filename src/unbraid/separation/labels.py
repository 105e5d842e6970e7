"""What separation says about each event."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

NO_SOURCE = -1


@dataclass(frozen=True, slots=True)
class Labels:
    """One value per event of a block.

    Attributes:
        sources: The likeliest source, or `NO_SOURCE` for a symbol that the model has never seen.
        workflows: The finer group within that source, or `NO_SOURCE`.
        confidence: The probability that the source is right.
    """

    sources: NDArray[np.int16]
    workflows: NDArray[np.int16]
    confidence: NDArray[np.float32]
