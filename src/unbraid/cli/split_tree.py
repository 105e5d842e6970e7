"""The summary of a split as a tree: sources, their workflows, and typical lines."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from rich.console import RenderableType
from rich.text import Text
from rich.tree import Tree

from unbraid.core.phrases import counted, harmless, percent

# Enough to recognize each source on one screen; --json has the rest.
_SOURCES, _WORKFLOWS, _LINES = 20, 5, 3
_LONGEST = 300

Group = Mapping[str, Any]


def details(summary: Group) -> Iterator[RenderableType]:
    sources, templated = summary["sources"], summary["templated"]
    noun = "template" if templated else "symbol"
    if not summary["events"]:
        return
    if shared := len(summary["shared_symbols"]):
        yield f"They share {counted(shared, noun)}; each such event goes to the likeliest."
    yield ""
    for source in sources[:_SOURCES]:
        facts = f"{counted(source['events'], 'event')}, {counted(source['symbols'], noun)}"
        noise = ", in no order" if source["background"] else ""
        title = f"source {source['source']}"
        tree = Tree(
            _line((title, "bold"), f"  {percent(source['share'])}  ", (facts + noise, "dim"))
        )
        if len(source["workflows"]) > 1:
            _add_workflows(tree, source, templated)
        else:
            for text in _typical(source, templated)[:_LINES]:
                tree.add(_line(text))
        yield tree
    if rest := sources[_SOURCES:]:
        yield _more(rest, "source")


def _add_workflows(tree: Tree, source: Group, templated: bool) -> None:
    workflows = sorted(source["workflows"], key=lambda workflow: -workflow["events"])
    shown = workflows if len(workflows) <= _WORKFLOWS else workflows[: _WORKFLOWS - 1]
    for workflow in shown:
        name = f"{source['source']}.{workflow['workflow']}"
        share = f" {percent(workflow['share']):>6}  "
        tree.add(_line((f"{name:4}", "cyan"), share, _typical(workflow, templated)[0]))
    if rest := workflows[len(shown) :]:
        tree.add(_more(rest, "workflow"))


def _typical(group: Group, templated: bool) -> list[str]:
    entries = group["typical"]
    if not templated:
        symbols = ", ".join(harmless(entry["symbol"], 40) for entry in entries)
        return [symbols + ", …" * (group["symbols"] > len(entries))] if entries else []
    texts = [(entry["tag"], entry.get("example", entry["symbol"])) for entry in entries]
    return [harmless(f"{tag}: {text}" if tag else text, _LONGEST) for tag, text in texts]


def _more(groups: Sequence[Group], noun: str) -> Text:
    share = percent(sum(group["share"] for group in groups))
    return _line((f"{counted(len(groups), f'more {noun}')}, {share} in all", "dim"))


def _line(*parts: str | tuple[str, str]) -> Text:
    return Text.assemble(*parts, no_wrap=True, overflow="ellipsis")
