"""Every command, option and public name is in the reference, and each name documents itself."""

import inspect
import re
from functools import cached_property
from pathlib import Path

import pytest

import unbraid as ub
from tests.cli.commands import OPTIONS

DOCS = Path(__file__).parents[1] / "docs"
REFERENCE = (DOCS / "reference.md").read_text()
MODULES = {"ub": ub, "ub.datasets": ub.datasets, "ub.metrics": ub.metrics}
PUBLIC = {
    f"{prefix}.{name}": getattr(module, name)
    for prefix, module in MODULES.items()
    for name in module.__all__
    if not inspect.ismodule(getattr(module, name))
}
# What `load` and `inspect` need of a saved class.
INTERNAL = {"from_file", "describe"}


def section(title):
    return REFERENCE.partition(f"\n## {title}\n")[2].partition("\n## ")[0]


def options_in(text):
    return set(re.findall(r"--[a-z][a-z-]*", text))


@pytest.mark.parametrize("command", OPTIONS)
def test_the_reference_has_just_the_options_of_each_command(command):
    everywhere = options_in(section("Options of every command"))
    (row,) = re.findall(rf"(?m)^\| \[?`{command}\b[^`]*`.*", section("Commands"))
    for group in re.findall(r"\*(\w+)\*", row):
        row += "".join(re.findall(rf"(?m)^\| \*{group}\*.*", section("Commands")))
    assert options_in(row) == {name for name in OPTIONS[command] if name[1] == "-"} - everywhere


def test_every_option_is_explained_somewhere():
    manual = "".join(page.read_text() for page in DOCS.glob("*.md"))
    explained = options_in(manual.replace(section("Commands"), ""))
    assert options_in(" ".join(name for own in OPTIONS.values() for name in own)) <= explained


def test_the_reference_has_just_the_public_names():
    assert set(re.findall(r"`(ub\.[\w.]+)", REFERENCE)) - set(MODULES) == set(PUBLIC)


@pytest.mark.parametrize("name", PUBLIC)
def test_a_public_name_has_an_example_and_its_members_a_docstring(name):
    public = PUBLIC[name]
    if inspect.isclass(public) and issubclass(public, Exception):
        assert public.__doc__
        return
    assert ">>>" in (public.__doc__ or "")
    kinds = type(section), property, cached_property, classmethod, staticmethod
    members = [key for key, member in vars(public).items() if isinstance(member, kinds)]
    shown = [key for key in members if key[0] != "_" and key not in INTERNAL]
    assert [key for key in shown if not inspect.getdoc(getattr(public, key))] == []
