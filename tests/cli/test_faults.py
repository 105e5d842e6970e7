"""Whatever stops a command, the files that were there before stay whole."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from subprocess import PIPE

import pytest

from unbraid.cli.main import run

resource = pytest.importorskip("resource")

EXAMPLES = Path(__file__).parents[2] / "examples"
PROGRAM = [sys.executable, "-m", "unbraid"]

WRITERS = [
    "split ../app.log -o out.csv",
    "split ../app.log -o out.parquet",
    "split ../app.log --drop 0 -o out.log.gz",
    "split ../app.log --out-dir .",
    "split ../app.log --save out.model",
    "split ../app.log --report out.html",
    "cases ../checkouts.csv -o out.jsonl",
    "index ../customers.csv --text name --max-edits 2 -o out.index",
    "join ../customers.csv --text name --max-edits 30 -o out.csv",
    "dedup ../customers.csv --text name --unique out.csv",
    "learn ../behavior/history.csv --gap 30m -o out.model",
    "score ../behavior/history.csv --gap 30m -o out.csv",
    "spam learn --spam ../mail/spam.mbox --ham ../mail/ham.mbox -o out.model",
]

# A command that is deep in one long call, which Python cannot interrupt, while it writes.
STUCK = """
import hashlib, pathlib
from unbraid.cli.stopping import stop_on_signals
from unbraid.core.files import replacing, scratch_folder
stop_on_signals()
with scratch_folder("."), replacing(pathlib.Path("out")) as stream:
    stream.write(b"new" * 100_000)
    print(flush=True)
    hashlib.pbkdf2_hmac("sha512", b"", b"", 2**31 - 1, 2**16)
"""


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def leave_no_room():
    resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200))


@pytest.mark.parametrize("command", WRITERS)
def test_a_disk_that_fills_leaves_the_earlier_files(command, tmp_path, monkeypatch):
    folder = shutil.copytree(EXAMPLES, tmp_path / "examples") / "outputs"
    folder.mkdir()
    monkeypatch.chdir(folder)
    arguments = [*command.split(), "--quiet"]
    assert run(arguments) == 0
    earlier = contents(folder)
    done = subprocess.run([*PROGRAM, *arguments], stderr=PIPE, text=True, preexec_fn=leave_no_room)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr
    assert "File too large" in done.stderr
    assert contents(folder) == earlier


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_a_long_call_does_not_hold_up_a_stop(stop, tmp_path):
    def as_in_a_terminal():
        for number in (signal.SIGINT, signal.SIGHUP):
            signal.signal(number, signal.SIG_DFL)

    (tmp_path / "out").write_text("earlier")
    command = [sys.executable, "-c", STUCK]
    process = subprocess.Popen(command, stdout=PIPE, cwd=tmp_path, preexec_fn=as_in_a_terminal)
    with process:
        try:
            process.stdout.readline()
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(0.2)
            process.send_signal(stop)
            status = process.wait(60)
        finally:
            process.kill()
    assert (tmp_path / "out").read_text() == "earlier"
    if stop != signal.SIGKILL:
        assert (status, contents(tmp_path)) == (128 + stop, {"out": b"earlier"})


def test_compiled_code_that_is_damaged_or_cannot_be_kept_is_compiled_again(tmp_path):
    script = (
        "from unbraid.separation.terms import turn_evidence as kernel;"
        "print(kernel(3, 5, 9), sum(kernel.stats.cache_hits.values()))"
    )

    def answer(**options):
        settings = os.environ | {"UNBRAID_CACHE_DIR": str(tmp_path)}
        command = [sys.executable, "-c", script]
        return subprocess.check_output(command, env=settings, text=True, **options).split()

    value, hits = answer(preexec_fn=leave_no_room)
    assert [hits, answer(), answer()] == ["0", [value, "0"], [value, "1"]]
    for path in tmp_path.rglob("*.nb?"):
        path.write_bytes(b"")
    assert [answer(), answer()] == [[value, "0"], [value, "1"]]
