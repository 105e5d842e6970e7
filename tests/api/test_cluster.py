"""Real worker processes, on the loopback interface only."""

import json
import os
import re
import shlex
import shutil
import socket
from contextlib import contextmanager, suppress
from pathlib import Path
from random import Random

import polars as pl
import pytest
from distributed import Client, LocalCluster

import unbraid as ub
from tests.naive import duplicates as naive
from unbraid.api.jobs import cluster
from unbraid.api.matching import sharded_files
from unbraid.cli.main import run
from unbraid.similarity.documents import grouping, links, piles

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples"
TEXTS = naive.chains(Random(0), 600, (30, 300, 700), "abcdefghijklmnopqrstuvwxyzéЖ")


@contextmanager
def started(workers):
    # With no dashboard the scheduler still answers health checks, by default on a fixed port.
    health = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": health}
    with (
        LocalCluster(n_workers=workers, threads_per_worker=1, **options) as local,
        Client(local, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def client():
    with started(2) as client:
        yield client


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # The client cuts the shards, so a small corpus makes many tasks.
    monkeypatch.setattr(grouping, "SHARD_SYMBOLS", 40_000)
    monkeypatch.setattr(grouping, "LOAD_SYMBOLS", 10_000)
    monkeypatch.setattr(links, "LOAD_SYMBOLS", 20_000)
    monkeypatch.setattr(links, "FEW_SYMBOLS", 20_000)
    monkeypatch.setattr(piles, "TASK_SYMBOLS", 5_000)
    monkeypatch.setattr(piles, "_SMALL_PILE", 10_000)
    monkeypatch.setattr(sharded_files, "BLOCK_BYTES", 30_000)
    lines = (EXAMPLES / "app.log").read_text().splitlines(keepends=True)
    Path("docs").mkdir()
    Path("empty.csv").write_text("text\n")
    for part in range(3):
        pl.DataFrame({"text": TEXTS[part::3]}).with_row_index("n").write_ndjson(f"{part}.jsonl")
        Path(f"{part}.log").write_text("".join(lines[600 * part :][:600]))
        Path(f"docs/{part}.html").write_text(f"<p>{TEXTS[part % 2]}")


def outputs(line, capsys):
    """What a command prints, and every file that it writes in a new folder `out`."""
    Path("out").mkdir()
    assert run(line.split()) == 0, capsys.readouterr().err
    written = {path: path.read_bytes() for path in Path("out").rglob("*") if path.is_file()}
    Path("out").rename(f"done-{len(list(Path().iterdir()))}")
    return capsys.readouterr().out, written


@pytest.mark.parametrize(
    "line",
    [
        "dedup 0.jsonl 1.jsonl 2.jsonl -o out/groups.csv --unique out/clean.jsonl --json",
        "dedup 0.jsonl 1.jsonl --against 2.jsonl --approximate -o - --unique out/clean",
        "dedup docs --unique out/clean",
        "join 0.jsonl --min-similarity 0.85 -o out/pairs.csv --json",
        "join 0.jsonl 1.jsonl --max-edits 30 --id n --edits",
        "join 0.jsonl --max-edits 1 --words --pairs-only -o -",
        "join 0.jsonl 1.jsonl --min-similarity 0.9 --edits -o out/pairs.jsonl",
        "join 0.jsonl --min-similarity 0.9 --method slides -o out/pairs.csv --json",
        "join empty.csv 0.jsonl --max-edits 1 -o out/pairs.csv",
        "split 0.log -o out/table.csv --out-dir out/sources --json",
        "split 0.log 1.log 2.log -o out/table.jsonl --out-dir out/sources",
        "score 0.log 1.log --length 10 -o out/scores.csv --json",
    ],
)
def test_a_cluster_gives_what_one_machine_does(client, capsys, line):
    alone = outputs(line, capsys)
    assert any(alone)
    assert outputs(f"{line} --cluster {client.scheduler.address}", capsys) == alone


def test_several_files_are_each_split_and_scored_as_if_alone(capsys):
    assert run(["split", "0.log", "--save", "m"]) == 0
    assert run(["learn", "0.log", "--length", "10", "-o", "p"]) == 0
    for command in ("split {} --model m -o {}", "score {} --model p -o {}"):
        for inputs, output in (("1.log", "1.csv"), ("2.log", "2.csv"), ("1.log 2.log", "all.csv")):
            assert run(command.format(inputs, output).split()) == 0
        alone = [pl.read_csv(f"{n}.csv").with_columns(file=pl.lit(f"{n}.log")) for n in (1, 2)]
        assert pl.read_csv("all.csv").equals(pl.concat(alone))
    for inputs, output in (("1.log", "1.out"), ("2.log", "2.out"), ("1.log 2.log", "all.out")):
        capsys.readouterr()
        assert run(f"split {inputs} --model m --keep 0 -o {output} --json".split()) == 0
    kept = Path("all.out").read_bytes()
    assert kept == Path("1.out").read_bytes() + Path("2.out").read_bytes()
    assert json.loads(capsys.readouterr().out)["kept"] > 0


@pytest.mark.parametrize(
    ("line", "fatal"),
    [
        ("dedup 0.jsonl 1.jsonl 2.jsonl -o out/groups.csv", 6),
        ("dedup 0.jsonl 1.jsonl 2.jsonl --approximate --unique out/clean", 6),
        ("join 0.jsonl --min-similarity 0.85 -o out/pairs.csv", 4),
        ("split 0.log 1.log 2.log -o out/table.csv --out-dir out/sources", 2),
        ("score 0.log 1.log 2.log --length 10 -o out/scores.csv", 2),
    ],
)
def test_a_worker_may_be_killed_midway(client, capsys, monkeypatch, line, fatal):
    """It dies with its task's drafts written, and takes the results that it held with it."""
    client.wait_for_workers(2, timeout=60)
    usual, calls, death = cluster._run, Path("calls").absolute(), Path("death").absolute()

    def run_or_die(*arguments):
        outcome = usual(*arguments)
        with calls.open("a") as count, suppress(FileExistsError):
            if count.write(".") and count.tell() >= fatal:
                death.touch(exist_ok=False)
                os.kill(os.getpid(), 9)
        return outcome

    alone = outputs(line, capsys)
    monkeypatch.setattr(cluster, "_run", run_or_die)
    assert outputs(f"{line} --cluster {client.scheduler.address}", capsys) == alone
    assert death.exists()


def test_a_join_is_cut_into_blocks_and_stops_past_its_limit(client, capsys, monkeypatch):
    grids, grid = [], sharded_files.Grid
    monkeypatch.setattr(sharded_files, "Grid", lambda *a: grids.append(a) or grid(*a))
    line = f"join 0.jsonl --max-edits 30 --max-pairs 900 --cluster {client.scheduler.address}"
    assert run(line.split()) == 2
    assert "more than 900" in capsys.readouterr().err
    assert len(grids[0][1]) > 2


def test_the_manuals_commands(client, capsys):
    """With a folder here for the shared one, and this scheduler for the manual's."""
    shutil.copytree(EXAMPLES / "notices", "shared/crawl")
    for folder, example in (("logs", "app.log"), ("days", "behavior/backups.log")):
        for name in ("a.log", "b.log"):
            Path("shared", folder).mkdir(exist_ok=True)
            shutil.copy(EXAMPLES / example, Path("shared", folder, name))
    shutil.copy(EXAMPLES / "customers.csv", "shared")
    Path("shared/tmp").mkdir()
    assert run(["split", "shared/logs/a.log", "--save", "shared/shop.model"]) == 0
    assert run(["learn", "shared/days/a.log", "--length", "10", "-o", "shared/users.model"]) == 0
    page = (ROOT / "docs/clusters.md").read_text().replace("\\\n", "").replace("/shared", "shared")
    lines = re.findall(r"^unbraid (.*--cluster )\S+(.*)", page, re.MULTILINE)
    assert {start.split()[0] for start, _ in lines} == {"dedup", "join", "split", "score"}
    for start, end in lines:
        words = shlex.split(f"{start}{client.scheduler.address}{end}")
        names = [map(str, sorted(Path().glob(word))) if "*" in word else [word] for word in words]
        assert run([name for some in names for name in some]) == 0, capsys.readouterr().err


def test_texts_in_memory_and_a_client_that_stays_open(client):
    assert ub.dedup(TEXTS, cluster=client).equals(ub.dedup(TEXTS))
    pairs = ub.join(TEXTS, min_similarity=0.9, cluster=client)
    assert pairs.equals(ub.join(TEXTS, min_similarity=0.9))


@pytest.mark.parametrize(
    "line",
    ["dedup 0.jsonl {}", "join {} --max-edits 1", "split {} --event text", "score {} --event text"],
)
def test_a_workers_error_names_the_file_as_it_was_typed(client, capsys, line):
    Path("bad.jsonl").write_text('{"text": "a"}\nnot JSON\n')
    Path("scratch").mkdir()
    line = f"{line.format('bad.jsonl')} --scratch scratch --cluster {client.scheduler.address}"
    assert run(line.split()) == 2
    assert "unbraid: bad.jsonl, line 2" in capsys.readouterr().err
    assert not list(Path("scratch").iterdir())


def test_a_path_that_workers_cannot_see_is_named(client, tmp_path):
    with pytest.raises(ub.UnbraidError, match="--scratch"):
        cluster.Cluster.of(client).require_shared(tmp_path / "gone", [])
    with pytest.raises(ub.UnbraidError, match="shared storage"):
        cluster.Cluster.of(client).require_shared(tmp_path, [tmp_path / "gone"])


@pytest.mark.parametrize("is_listening", [False, True])
def test_an_address_that_does_not_answer(monkeypatch, capsys, is_listening):
    monkeypatch.setattr(cluster, "_CONNECT_SECONDS", 0.3)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        if is_listening:
            ours.listen()
        assert run(f"dedup 0.jsonl --cluster 127.0.0.1:{ours.getsockname()[1]}".split()) == 2
    assert capsys.readouterr().err.startswith("unbraid: No Dask scheduler answers at 127.0.0.1")


def test_a_cluster_with_no_workers(monkeypatch):
    monkeypatch.setattr(cluster, "_FIRST_WORKER_SECONDS", 0.1)
    with started(0) as empty, pytest.raises(ub.UnbraidError, match="no workers"):
        ub.dedup(TEXTS, cluster=empty)
