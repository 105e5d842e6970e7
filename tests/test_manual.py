"""Every command and Python example in the manual runs, in order, on the files in `examples/`."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from unbraid.cli.main import run

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "examples/README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(sh|console|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)
LINK = re.compile(r"\]\(([^):#]*)(#[^)]*)?\)")


def name_of(page):
    return str(page.relative_to(ROOT))


def commands(language, block):
    """Each command of ours, and the first line that a console shows it to print."""
    lines = block.replace("\\\n", "").splitlines()
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        if line.startswith("unbraid " if language == "sh" else "$ unbraid "):
            shown = following if language == "console" and not following.startswith("$") else ""
            yield shlex.split(line.removeprefix("$ "), comments=True)[1:], shown


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_the_examples_run(page, tmp_path, monkeypatch, capfd):
    blocks = BLOCK.findall(page.read_text())
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, block in blocks:
        if language == "python":
            exec(block, names)
            continue
        for arguments, shown in commands(language, block):
            # These need a scheduler or a shell; tests of their own cover them.
            if not {"--cluster", "|", ">", ">>"} & set(arguments):
                status, printed = run(arguments), capfd.readouterr()
                assert status == 0, printed.err
                assert shown.split() == (printed.out or printed.err).split()[: len(shown.split())]


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_the_links_lead_somewhere(page):
    for path, anchor in LINK.findall(BLOCK.sub("", page.read_text())):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            slugs = {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}
            assert anchor[1:] in slugs
