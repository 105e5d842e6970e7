import itertools
import os
import threading
import time
from pathlib import Path

import pytest

from unbraid import UsageError
from unbraid.core import kernels
from unbraid.core.workers import chunks, ordered_map, worker_count


def test_results_keep_their_order_when_a_later_task_ends_first():
    second_is_done = threading.Event()

    def work(task):
        if task == 0:
            assert second_is_done.wait(10)
        second_is_done.set()
        return task

    assert list(ordered_map(work, range(9), 2)) == list(range(9))


@pytest.mark.parametrize("workers", [1, 3])
def test_an_endless_stream_is_read_only_a_little_ahead(workers):
    tasks = itertools.count()
    assert next(ordered_map(str, tasks, workers)) == "0"
    assert next(tasks) <= workers + 1


def test_a_workers_error_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        list(ordered_map(lambda task: 1 / task, [1, 0, 2], 2))


@pytest.mark.parametrize("workers", [1, 2])
def test_an_error_cuts_short_the_tasks_that_are_running(workers):
    has_started, steps = threading.Event(), []

    def step(number):
        has_started.set()
        steps.append(number)
        time.sleep(0.001)

    def work(task):
        if task == "fails":
            assert has_started.wait(10)
            raise ZeroDivisionError
        return list(ordered_map(step, range(20_000), workers))

    with pytest.raises(ZeroDivisionError):
        list(ordered_map(work, ["fails", "long"], 2))
    assert len(steps) < 20_000


def test_worker_counts_and_chunks():
    assert list(chunks(5, 2)) == [slice(0, 2), slice(2, 4), slice(4, 5)]
    with pytest.raises(UsageError):
        worker_count(0)


@pytest.fixture
def folder_of(tmp_path, monkeypatch):
    monkeypatch.setattr(kernels, "_PACKAGE", tmp_path)
    monkeypatch.setenv("UNBRAID_CACHE_DIR", str(tmp_path / "cache"))
    (tmp_path / "caller.py").write_text("from unbraid.middle import a\n")
    (tmp_path / "middle.py").write_text("from unbraid.callee import b\n")
    (tmp_path / "callee.py").write_text("b = 1\n")
    return lambda: kernels._cache_folder.__wrapped__(tmp_path / "caller.py")


def test_compiled_code_is_dropped_when_a_callee_in_another_file_changes(tmp_path, folder_of):
    before = folder_of()
    (tmp_path / "unrelated.py").write_text("c = 1\n")
    assert folder_of() == before
    (tmp_path / "callee.py").write_text("b = 2\n")
    assert folder_of() != before


@pytest.mark.skipif(not hasattr(os, "geteuid"), reason="needs POSIX owners")
def test_with_no_cache_folder_only_a_private_temporary_one_serves(tmp_path, folder_of, monkeypatch):
    (tmp_path / "cache").write_text("a file is in the way")
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    spare = tmp_path / f"unbraid-cache-{os.geteuid()}"
    assert Path(folder_of()).parent == spare
    spare.chmod(0o777)
    assert folder_of() == ""
