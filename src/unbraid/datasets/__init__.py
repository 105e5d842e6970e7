"""Seeded generators that return their ground truth."""

from unbraid.datasets.genomes import Genome, genome
from unbraid.datasets.mixtures import Mixture, mixture
from unbraid.datasets.plain_noise import noise
from unbraid.datasets.requests import checkouts

__all__ = ["Genome", "Mixture", "checkouts", "genome", "mixture", "noise"]
