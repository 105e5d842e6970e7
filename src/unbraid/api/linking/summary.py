"""The summary of recovered cases, in sentences."""

from collections.abc import Mapping
from typing import Any

from unbraid.core.phrases import counted, harmless

# More pieces than this among the new cases deserve a warning.
_NOTABLE_SHARE = 0.1


def finding(summary: Mapping[str, Any]) -> str:
    if not summary["events"]:
        return "There are no events."
    if not summary["filled"]:
        return f"Nothing to fill in: every row has a case ({counted(summary['events'], 'event')})."
    gave = (
        f"Gave a case to {summary['filled']:,} of {counted(summary['events'], 'event')}:"
        f" {summary['joined_known_cases']:,} in known cases, the rest in"
        f" {counted(summary['new_cases'], 'new case')}."
    )
    if summary["verdict"] == "unmeasured":
        return gave
    accuracy = f"an estimated accuracy of {summary['estimated_link_f1']:.2f}"
    return f"{gave} {summary['verdict'].capitalize()}, with {accuracy}."


def warning(summary: Mapping[str, Any]) -> str | None:
    if summary["verdict"] == "not recoverable":
        return (
            "This log cannot be recovered: too many cases look alike at once. Trust only links"
            " with a high confidence, or add a column that tells cases apart."
        )
    if summary["verdict"] == "unmeasured":
        return (
            "The result is unmeasured: too few events like those filled in have ids to hide in a"
            " trial. Check some cases by hand before you trust it."
        )
    if summary["loose_ends"] > _NOTABLE_SHARE * summary["new_cases"]:
        return (
            f"Of the new cases, {summary['loose_ends']:,} are probably pieces of earlier ones,"
            " which could not be told apart. --min-confidence 0 joins them to the likeliest."
        )
    return None


def rule_name(rule: Mapping[str, Any]) -> str:
    """A trial's best simple rule, such as `same user within 30 s`."""
    name = f"same {harmless(rule['field'], 30)}" if rule["field"] else "any event"
    seconds = rule["timeout_seconds"]
    return name if seconds is None else f"{name} within {seconds:,g} s"
