"""`unbraid spam learn`, `score` and `campaigns`."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import App, Parameter

from unbraid.cli.options import COMMON, INPUT, OUTPUT, Common, Output, Seed
from unbraid.cli.terminal import Terminal, counted, harmless
from unbraid.core.errors import InputError, UsageError

if TYPE_CHECKING:
    import polars as pl
    from rich.console import RenderableType

    from unbraid.api.spam.reading import Mail

spam = App(
    name="spam",
    help="Learn to tell spam from wanted mail, and find bulk mail."
    "\n\nExample: unbraid spam score Inbox.mbox --model mail.model",
)

_SOURCES = "An mbox, a Maildir, a folder, one message, a table, or - for stdin."
Mailboxes = Annotated[Path, Parameter(help=_SOURCES)]
Labeled = Annotated[tuple[Path, ...], Parameter(consume_multiple=True)]
Text = Annotated[
    str | None, Parameter(group=INPUT, metavar="COLUMN", help="In a table, the column of bodies.")
]
_ROWS_SHOWN = 10


@spam.command(sort_key=0)
def learn(
    *,
    output: Annotated[Path, Parameter(name=["--output", "-o"], group=OUTPUT, metavar="MODEL")],
    spam: Labeled = (),
    ham: Labeled = (),
    model: Path | None = None,
    method: str | None = None,
    text: Text = None,
    seed: Seed = 0,
    common: Common = COMMON,
) -> None:
    """Learn from spam and from wanted mail (ham).

    Each path is an mbox, a Maildir, a folder, one message, a table, or - for stdin.

    Example: unbraid spam learn --spam Junk.mbox --ham Maildir/ -o mail.model

    Args:
        output: The file to save. It quotes the mail, so keep it as private.
        spam: Paths of spam.
        ham: Paths of wanted mail.
        model: Go on from this saved model. It may be the same file as -o.
        method: auto (the default), or slides for edit similarity to earlier spam alone.
    """
    from unbraid.api.load import load
    from unbraid.api.spam.spam_filter import SpamFilter
    from unbraid.io.output_file import STANDARD

    if output == STANDARD:
        raise UsageError("A model is saved in a file; give -o a path.")
    if not model and not (spam and ham):
        raise UsageError("Give both --spam and --ham, or go on from a saved --model.")
    filter = load(model, "spam") if model else SpamFilter(method or "auto")
    if method not in (None, filter.describe()["method"]):
        raise UsageError(f"{model} was learned with another method; leave out --method.")
    spams, hams = _open(spam, text, common), _open(ham, text, common)
    if both := [name for file, name in spams.files.items() if file in hams.files]:
        raise UsageError(f"{both[0]} is given as both spam and ham; keep the two apart.")
    _check_output(output, spams, hams)
    for paths, mail in ((spam, spams), (ham, hams)):
        if paths and not mail.size and not model:
            raise InputError(f"{paths[0]} holds no messages; learning needs both spam and ham.")
    with Terminal(common) as terminal:
        filter.learn_all(spam=spams, ham=hams, workers=common.workers, progress=terminal.progress)
        filter.save(output)
        summary = filter.describe()
        holds = f"{output} now knows {summary['spam']:,} spam and {summary['ham']:,} ham"
        terminal.finish(f"Learned {counted(spams.size + hams.size, 'message')}; {holds}.", summary)


@spam.command(sort_key=1)
def score(
    *paths: Mailboxes,
    model: Path,
    output: Output = None,
    ham_loss: float = 0.002,
    text: Text = None,
    seed: Seed = 0,
    common: Common = COMMON,
) -> None:
    """Score each message, and show the known messages nearest to it.

    Example: unbraid spam score Inbox.mbox --model mail.model -o verdicts.csv

    Args:
        model: The file that unbraid spam learn saved.
        ham_loss: The share of wanted mail that may be called spam. It sets the threshold.
    """
    from unbraid.api.load import load
    from unbraid.api.spam.bulk import bulk_summary

    mail, filter = _prepare(paths, text, common, output, model), load(model, "spam")
    with Terminal(common, output) as terminal:
        threshold = filter.threshold(ham_loss)
        if threshold is None:
            terminal.warn(f"{model} has not learned both spam and ham, so nothing is called spam.")
        table = filter.score_all(
            mail, ham_loss=ham_loss, workers=common.workers, progress=terminal.progress
        )
        _write(table, output)
        summary = bulk_summary(table) | {"spam": table["spam"].sum(), "threshold": threshold}
        finding = f"Spam: {summary['spam']:,} of {counted(len(table), 'message')}."
        terminal.finish(
            f"{finding} {_bulk(summary)}" if summary["bulk"] else finding,
            summary,
            lambda: [*_verdicts(table), *_campaigns(summary)],
        )


@spam.command(sort_key=2)
def campaigns(
    *paths: Mailboxes,
    output: Output = None,
    min_similarity: float = 0.85,
    text: Text = None,
    seed: Seed = 0,
    common: Common = COMMON,
) -> None:
    """Measure how much mail is bulk, in campaigns of near-equal messages. It needs no model.

    Example: unbraid spam campaigns Junk.mbox

    Args:
        min_similarity: How similar each message must be to its campaign's first.
    """
    from unbraid.api.spam import bulk

    mail = _prepare(paths, text, common, output)
    with Terminal(common, output) as terminal:
        table = bulk.campaigns(
            mail, min_similarity=min_similarity, workers=common.workers, progress=terminal.progress
        )
        _write(table, output)
        summary = bulk.bulk_summary(table)
        finding = f"Read {counted(len(table), 'message')}. {_bulk(summary)}"
        terminal.finish(finding, summary, lambda: _campaigns(summary))


def _open(paths: tuple[Path, ...], text: str | None, common: Common) -> Mail:
    from unbraid.api.spam.reading import Mail

    return Mail(*paths, text=text, **common.reading)


def _prepare(
    paths: tuple[Path, ...],
    text: str | None,
    common: Common,
    output: Path | None,
    model: Path | None = None,
) -> Mail:
    from unbraid.io.writers import output_format

    if not paths:
        raise UsageError(f"Name the mail to read. {_SOURCES}")
    if output:
        output_format(output)
    mail = _open(paths, text, common)
    _check_output(output, mail, model=model)
    return mail


def _check_output(output: Path | None, *mail: Mail, model: Path | None = None) -> None:
    from unbraid.api.spam.reading import identity
    from unbraid.io.output_file import check_outputs

    is_read = output and output.is_file() and any(identity(output) in each.files for each in mail)
    check_outputs([output], [model, output if is_read else None])


def _write(table: pl.DataFrame, output: Path | None) -> None:
    from unbraid.io.writers import write_table

    if output:
        write_table(table, output)


def _bulk(summary: dict[str, Any]) -> str:
    campaigns = counted(summary["campaigns"], "campaign")
    return f"Bulk: {summary['bulk']:,} ({summary['bulk_share']:.0%}), in {campaigns}."


def _verdicts(table: pl.DataFrame) -> Iterator[RenderableType]:
    if len(table) > _ROWS_SHOWN:
        yield f"\nThe {_ROWS_SHOWN} highest scores (-o FILE writes them all)"
    elif len(table):
        yield ""
    highest = table.sort("score", descending=True, maintain_order=True).head(_ROWS_SHOWN)
    for row in highest.iter_rows(named=True):
        yield f"  {_label(row)} {row['score']:6.2f}  {_subject(row)}  ({harmless(row['message'])})"
        for near in row["nearest"][: 3 if len(table) == 1 else 1]:
            yield f"{'':15}{near['similarity']:4.0%} like known {_label(near)} {_subject(near)}"


def _campaigns(summary: dict[str, Any]) -> Iterator[RenderableType]:
    if summary["bulk"]:
        yield "\nLargest campaigns"
    for row in summary["largest_campaigns"]:
        yield f"  {row['messages']:6,} messages  {_subject(row)}"


def _label(row: dict[str, Any]) -> str:
    return "spam" if row["spam"] else "ham "


def _subject(row: dict[str, Any]) -> str:
    return f'"{harmless(row["subject"], 50)}"'
