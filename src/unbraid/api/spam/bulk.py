"""How much of some mail is bulk, in campaigns of near-equal messages."""

from __future__ import annotations

from typing import Any

import numpy as np
import polars as pl

from unbraid.api.spam.reading import Mail, Source, batched, listed
from unbraid.core.progress import Progress, silent


def campaigns(
    messages: Source,
    *,
    min_similarity: float | None = None,
    workers: int | None = None,
    progress: Progress = silent,
) -> pl.DataFrame:
    """Group the near-equal messages of a path or a list. It needs no training.

    Args:
        min_similarity: To a campaign's first message, over the folded text's start; 0.85 if unset.

    Returns:
        `message`, `subject`, `sender`, `message_id` and `campaign`: 0 for the largest, and null
        for a message with no near-equal other.

    >>> offer = b"Subject: Prize\\n\\nYou have won a cruise for two; reply with %d to claim it."
    >>> campaigns([offer % 17, b"Subject: Lunch\\n\\nNoon?", offer % 42])["campaign"].to_list()
    [0, None, 0]
    """
    tables, excerpts = [listed([])], list[bytes]()
    for placed in batched(Mail.of(messages)):
        tables.append(listed(placed))
        excerpts += [each.views.excerpt for _, each in placed]
        progress("Reading", len(excerpts), None)
    numbers = campaign_column(excerpts, min_similarity, workers, progress)
    return pl.concat(tables).with_columns(numbers)


def bulk_summary(table: pl.DataFrame, largest: int = 10) -> dict[str, Any]:
    """How much of a table of messages is bulk, and its largest campaigns."""
    bulk = table.drop_nulls("campaign")
    groups = bulk.group_by("campaign").agg(messages=pl.len(), subject=pl.first("subject"))
    return {
        "messages": len(table),
        "bulk": len(bulk),
        "bulk_share": len(bulk) / max(len(table), 1),
        "campaigns": len(groups),
        "largest_campaigns": groups.sort("campaign").head(largest).to_dicts(),
    }


def campaign_column(
    excerpts: list[bytes], min_similarity: float | None, workers: int | None, progress: Progress
) -> pl.Series:
    numbers = np.full(len(excerpts), -1)
    if len(excerpts) > 1:  # One message, as a mail server sends it, need not load the search.
        from unbraid.spam.campaigns import MIN_SIMILARITY, campaign_numbers, leaders

        least = MIN_SIMILARITY if min_similarity is None else min_similarity
        progress("Finding campaigns", 0, None)
        numbers = campaign_numbers(leaders(excerpts, least, workers))
    return pl.Series("campaign", numbers).replace(-1, None)
