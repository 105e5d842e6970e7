"""What a table of scores comes to."""

import polars as pl

from unbraid.core.phrases import counted


def strangest_first(table: pl.DataFrame) -> pl.DataFrame:
    return table.sort(~table["alarm"], "p_value", -table["score"], maintain_order=True)


def finding(sessions: int, alarms: int, false_alarms: float) -> str:
    if not sessions:
        return "There are no events to score."
    expected = false_alarms * sessions
    chance = f"about {expected:,.0f}" if expected >= 1 else "under 1"
    raised = counted(alarms, "alarm") if alarms else "No alarm"
    return f"{raised} in {counted(sessions, 'session')}; chance would give {chance}."
