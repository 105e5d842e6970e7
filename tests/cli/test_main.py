"""The program as a process: pipes, signals and start-up."""

import gzip
import json
import signal
import subprocess
import sys
from pathlib import Path
from subprocess import PIPE

import pytest

import unbraid as ub

EXAMPLE = Path(__file__).parents[2] / "examples" / "app.log"
PROGRAM = [sys.executable, "-m", "unbraid"]
FIRST, SECOND = EXAMPLE.read_bytes().splitlines(True)[:2]

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")


@pytest.fixture(scope="module")
def result():
    return ub.split(EXAMPLE)


@pytest.fixture
def follow(result, tmp_path):
    result.model.save(tmp_path / "m")
    command = [*PROGRAM, "split", "-", "--model", "m", "-o", "-"]
    return lambda *more: subprocess.Popen(
        [*command, *more], stdin=PIPE, stdout=PIPE, stderr=PIPE, cwd=tmp_path, bufsize=0
    )


def test_help_imports_nothing_heavy():
    script = (
        "import sys; from unbraid.cli.main import run;"
        "run(['split', '--help']); run(['--version']);"
        "print({'numpy', 'numba', 'polars', 'scipy'} & set(sys.modules))"
    )
    out = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert "--out-dir" in out
    assert out.endswith(f"{ub.__version__}\nset()\n")


def test_a_pipe_gives_the_files_result(result):
    packed = gzip.compress(EXAMPLE.read_bytes())
    out = subprocess.check_output([*PROGRAM, "split", "-", "--json"], input=packed)
    assert json.loads(out) == result.summary()


def test_lines_are_labeled_while_the_pipe_is_open(follow):
    with follow() as process:
        process.stdin.write(FIRST)
        assert process.stdout.readline().startswith(b"line,time,")
        assert FIRST.strip() in process.stdout.readline()
        process.stdin.write(SECOND[:28] + b"a line like no other\n")
        assert process.stdout.readline().endswith(b"like no other,,,\n")
        assert b"line 2 is the first that fits no known source" in process.stderr.readline()
        assert b"1 of 2 events" in process.communicate()[1]
    assert process.returncode == 0


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_a_stopped_run_leaves_no_partial_file(follow, tmp_path, stop, status):
    with follow("--out-dir", "parts") as process:
        for line in (FIRST, SECOND):
            process.stdin.write(line)
            process.stdout.readline()
        process.stdout.readline()
        process.send_signal(stop)
        assert (process.wait(), process.stderr.read()) == (status, b"")
    assert [path.name for path in tmp_path.iterdir()] == ["m"]


def test_a_closed_pipe_is_quiet():
    command = [*PROGRAM, "split", EXAMPLE, "-o", "-"]
    with subprocess.Popen(command, stdout=PIPE, stderr=PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.wait(), process.stderr.read()) == (141, b"")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_is_one_line():
    with Path("/dev/full").open("wb") as full:
        done = subprocess.run([*PROGRAM, "split", EXAMPLE], stdout=full, stderr=PIPE, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "No space left" in done.stderr
