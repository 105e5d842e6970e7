"""The summary of `dedup`, in a sentence."""

from collections.abc import Mapping
from typing import Any

from unbraid.core.phrases import counted


def finding(summary: Mapping[str, Any]) -> str:
    if not summary["records"]:
        return "There are no records to compare."
    among = f"among {counted(summary['records'], 'record')}, with {summary['cutoff']}"
    if not summary["dropped"]:
        return f"No duplicates {among}."
    return f"{counted(summary['dropped'], 'duplicate')} {among}; {summary['kept']:,} kept."
