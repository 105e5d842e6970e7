"""Threads for kernels. Results come back in order, so they never depend on the thread count."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextvars import ContextVar, copy_context
from typing import TypeVar

from unbraid.core.checks import whole_number

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

# Within a task: for each `ordered_map` around it, whether its results are no longer wanted.
_ABANDONED: ContextVar[tuple[threading.Event, ...]] = ContextVar("abandoned", default=())


def worker_count(workers: int | None) -> int:
    """The number asked for, or one per core that this process may use."""
    if workers is None:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else _all_cores()
    return whole_number("workers", workers, 1)


def _all_cores() -> int:
    return os.cpu_count() or 1


def ordered_map(
    work: Callable[[Task], Outcome], tasks: Iterable[Task], workers: int | None = None
) -> Iterator[Outcome]:
    """Like `map`, on threads. It reads only a few tasks ahead, so `tasks` may be a long stream.

    After Ctrl-C or an error, a running task is cut short at the next step of any such map in it.
    """
    threads, tasks = worker_count(workers), _while_wanted(tasks)
    if threads == 1:
        yield from map(work, tasks)
        return
    running: deque[Future[Outcome]] = deque()
    pool, abandoned, context = ThreadPoolExecutor(threads), threading.Event(), copy_context()
    context.run(_ABANDONED.set, (*_ABANDONED.get(), abandoned))
    try:
        for task in tasks:
            running.append(pool.submit(context.copy().run, work, task))
            if len(running) > threads:
                yield _outcome(running.popleft())
        while running:
            yield _outcome(running.popleft())
    finally:
        abandoned.set()
        pool.shutdown(cancel_futures=True)


def _outcome(future: Future[Outcome]) -> Outcome:
    """It waits in steps, because with Polars' signal handler Ctrl-C does not end a wait."""
    while not wait([future], timeout=0.2).done:
        pass
    return future.result()


def _while_wanted(tasks: Iterable[Task]) -> Iterator[Task]:
    for task in tasks:
        if any(map(threading.Event.is_set, _ABANDONED.get())):
            raise CancelledError
        yield task


def chunks(length: int, size: int) -> Iterator[slice]:
    """Cut `range(length)` into slices of `size`; the last may be shorter."""
    return (slice(start, min(start + size, length)) for start in range(0, length, size))
