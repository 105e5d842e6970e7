"""Every command and Python example in the manual runs, in order, on the files in `examples/`."""

import re
import shlex
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from xml.etree import ElementTree

import pytest

from docs.figures.__main__ import MODULES
from unbraid.cli.main import run

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "examples/README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(sh|console|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)
LINK = re.compile(r"\]\(([^):#]*)(#[^)]*)?\)")


def name_of(page):
    return str(page.relative_to(ROOT))


def commands(language, block):
    """Each command of ours, and the lines that a console shows it to print."""
    block = block.replace("\\\n", "")
    entries = block.splitlines() if language == "sh" else re.split(r"(?m)^\$ ", block)
    for command, *shown in filter(None, map(str.splitlines, entries)):
        if re.search(r"(^|\| )unbraid ", command) and "--cluster" not in command:
            yield command, shown  # tests/api/test_cluster.py runs those that need a scheduler.


def status_of(command):
    words = shlex.split(command, comments=True)
    if not {"|", "<", ">", ">>", "&&"} & set(words):
        return run(words[1:])
    script = f'unbraid() {{ {shlex.quote(sys.executable)} -m unbraid "$@"; }}; {command}'
    ending = script.replace("tail -f ", "tail ")  # It would wait for more lines forever.
    return subprocess.run(["bash", "-o", "pipefail", "-c", ending]).returncode


def missing(shown, printed):
    """The first line shown that was not printed in its turn. Dots stand for what is left out."""
    lines = (" ".join(line.split()) for line in printed.splitlines())
    for line in filter(None, (" ".join(line.split()) for line in shown)):
        pattern = ".*".join(map(re.escape, re.split(r" ?(?:\.\.\.|…) ?", line)))
        if line != "..." and not any(re.fullmatch(pattern, each) for each in lines):
            return line
    return None


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_the_examples_run_and_print_what_is_shown(page, tmp_path, monkeypatch, capfd):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "200")
    names = {}
    for language, block in BLOCK.findall(page.read_text()):
        if language == "python":
            exec(block, names)
            continue
        for command, shown in commands(language, block):
            capfd.readouterr()
            status, printed = status_of(command), capfd.readouterr()
            assert status == 0, printed.err
            assert not missing(shown, printed.err + printed.out), printed.err + printed.out


@pytest.mark.parametrize("module", MODULES)
def test_the_figures_can_be_drawn_again(module):
    for draw in import_module(f"docs.figures.{module}").FIGURES:
        assert ElementTree.fromstring(draw()).tag.endswith("svg")
        assert (ROOT / f"docs/figures/{draw.__name__.replace('_', '-')}.svg").exists()


def test_every_figure_is_shown_with_a_description_and_is_small():
    shown = {
        (page.parent / path).resolve(): description
        for page in PAGES
        for description, path in re.findall(r"!\[([^]]*)]\(([^)]*)\)", page.read_text())
    }
    for figure in ROOT.glob("docs/figures/*.svg"):
        assert shown.get(figure.resolve()), figure.name
        assert figure.stat().st_size < 100_000, figure.name
        assert "<text" in figure.read_text(encoding="utf-8"), figure.name


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_the_links_lead_somewhere(page):
    for path, anchor in LINK.findall(BLOCK.sub("", page.read_text())):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            slugs = {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}
            assert anchor[1:] in slugs
