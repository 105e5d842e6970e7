"""Measures of a result against the truth."""

from unbraid.metrics.alphabets import alphabet_error
from unbraid.metrics.coding import coding_accuracy
from unbraid.metrics.labels import accuracy, adjusted_rand_index, purity
from unbraid.metrics.links import CaseScores, case_scores

__all__ = [
    "CaseScores",
    "accuracy",
    "adjusted_rand_index",
    "alphabet_error",
    "case_scores",
    "coding_accuracy",
    "purity",
]
