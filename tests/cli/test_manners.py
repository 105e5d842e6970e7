"""What every command has in common."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import pytest

from tests.cli.commands import COMMANDS, OPTIONS
from unbraid.cli.main import app, run

EXAMPLE = Path(__file__).parents[2] / "examples" / "app.log"
PROGRAM = [sys.executable, "-m", "unbraid"]
COLOR = re.compile(rb"\x1b\[(\d+;)*(3\d|4\d|9[0-7])(;\d+)*m")


def on_a_terminal(*arguments, **variables):
    pty = pytest.importorskip("pty")
    ours, theirs = pty.openpty()
    environment = {name: value for name, value in os.environ.items() if "COLOR" not in name}
    environment |= {"TERM": "xterm-256color"} | variables
    shown = b""
    with subprocess.Popen([*PROGRAM, *arguments], stdout=theirs, stderr=theirs, env=environment):
        os.close(theirs)
        with suppress(OSError):  # How Linux says that the other end has closed.
            while chunk := os.read(ours, 4096):
                shown += chunk
    os.close(ours)
    return shown


@pytest.mark.parametrize("path", COMMANDS, ids=" ".join)
def test_help_has_an_example_that_parses(path, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    assert run([*path, "--help"]) == 0
    example = re.search(r"Example: unbraid ([^>\n]*)", capsys.readouterr().out)
    arguments = shlex.split(example[1])
    assert arguments[: len(path)] == list(path)
    app.parse_args(arguments, exit_on_error=False)


def test_shared_options_are_everywhere():
    def takers(name):
        return {command for command, options in OPTIONS.items() if name in options}

    readers = set(OPTIONS) - {"completion"}
    for name in ("--workers", "--encoding", "--format", "--quiet", "-q", "--json"):
        assert takers(name) == readers
    assert takers("--seed") >= readers - {"inspect"}
    assert takers("--report") == {"split", "score", "cases", "dedup"}


def test_an_option_has_one_type_and_the_shared_ones_one_meaning():
    hints, helps = defaultdict(set), defaultdict(set)
    for options in OPTIONS.values():
        for name, option in options.items():
            hints[name].add(option.hint | None)
            helps[name].add(option.parameter.help)
    assert {name for name in hints if len(hints[name]) > 1} <= {"--method"}
    assert [name for name in helps if None in helps[name]] == []
    shared = "workers encoding format quiet json seed report time event message user session case"
    assert [name for name in shared.split() if len(helps[f"--{name}"]) != 1] == []


@pytest.mark.parametrize(
    "line", ["split a.log --reprot p.html", "cases --reprot a.csv", "join a.txt --reprot"]
)
def test_a_mistyped_option_is_not_taken_for_a_file(line, capsys):
    assert run(line.split()) == 2
    assert capsys.readouterr().err == (
        f"unbraid: Unknown option: --reprot. See unbraid {line.split()[0]} --help.\n"
    )


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
@pytest.mark.parametrize(
    ("typed", "offered"),
    [("spl", "split"), ("split --rep", "--report"), ("split --method kn", "known-k")],
)
def test_bash_completes(typed, offered, capsys):
    assert run(["completion", "bash"]) == 0
    line = f"unbraid {typed}"
    script = capsys.readouterr().out + (
        f"COMP_LINE='{line}' COMP_POINT={len(line)} COMP_WORDS=({line})\n"
        f'COMP_CWORD={line.count(" ")}; _unbraid; echo "${{COMPREPLY[@]}}"'
    )
    done = subprocess.run(["bash"], input=script, capture_output=True, text=True)
    assert done.stdout.split() == [offered]


@pytest.mark.parametrize("shell", ["zsh", "fish", "powershell"])
def test_other_shells_get_a_script(shell, capsys):
    assert run(["completion", shell]) == 0
    script = capsys.readouterr().out
    assert "out-dir" in script
    assert all(f"{name}() {{" in script for name in re.findall(r"(?m)^compdef (\w+)", script))


@pytest.mark.parametrize("arguments", [["--help"], ["split", EXAMPLE]], ids=["help", "split"])
def test_a_terminal_gets_color_unless_told_not_to(arguments):
    assert COLOR.search(on_a_terminal(*arguments))
    assert not COLOR.search(on_a_terminal(*arguments, NO_COLOR="1"))


def test_only_a_terminal_gets_progress_bars():
    assert b"Finding sources" in on_a_terminal("split", EXAMPLE)
    assert b"Finding sources" not in on_a_terminal("split", EXAMPLE, "--quiet")
    done = subprocess.run([*PROGRAM, "split", EXAMPLE], capture_output=True)
    assert (done.stderr, done.stdout.count(b"\x1b")) == (b"", 0)
