"""Measures of a result against the truth."""

from unbraid.metrics.alphabets import alphabet_error
from unbraid.metrics.coding import coding_accuracy
from unbraid.metrics.labels import accuracy, adjusted_rand_index, purity

__all__ = ["accuracy", "adjusted_rand_index", "alphabet_error", "coding_accuracy", "purity"]
