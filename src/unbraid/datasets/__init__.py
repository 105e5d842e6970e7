"""Seeded generators that return their ground truth."""

from unbraid.datasets.mixtures import Mixture, mixture
from unbraid.datasets.plain_noise import noise

__all__ = ["Mixture", "mixture", "noise"]
