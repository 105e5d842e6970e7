"""Run tasks on Dask distributed. Workers exchange data through a folder that they all see."""

from __future__ import annotations

import asyncio
import logging
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

from unbraid import __version__
from unbraid.core.errors import UnbraidError, UsageError
from unbraid.core.workers import Outcome, Task

# Together these stay under the 15 s that a wrong address or an empty cluster may cost.
_CONNECT_SECONDS, _FIRST_WORKER_SECONDS = 5, 5
# How long a job waits for a worker once all have gone. A nanny restarts one well within this.
_DESERTED_SECONDS = 120


class ClusterError(UnbraidError):
    """The cluster cannot be reached, or cannot do the work."""


@contextmanager
def connected(cluster: Any) -> Iterator[Cluster]:
    """`cluster` is a scheduler's address, or a client, which is then left open."""
    try:
        import distributed
    except ImportError:
        raise UsageError(
            'A cluster needs an extra; install it with: pip install ".[cluster]"'
        ) from None
    if isinstance(cluster, distributed.Client):
        yield Cluster.of(cluster)
        return
    if not isinstance(cluster, str) or not cluster.strip():
        raise UsageError(
            "A cluster is a scheduler's address, such as tcp://10.0.0.5:8786, or a Client."
        )
    with _unlogged():
        try:
            # On a thread, since a notebook's own already runs an event loop.
            with ThreadPoolExecutor(1) as thread:
                thread.submit(asyncio.run, _greet(cluster)).result()
            client = distributed.Client(cluster, timeout=_CONNECT_SECONDS, set_as_default=False)
        except Exception:  # Dask fails in many ways on a bad address, or a foreign reply.
            raise ClusterError(
                f"No Dask scheduler answers at {cluster}; check the address (such as"
                " tcp://10.0.0.5:8786) and that `dask scheduler` is running."
            ) from None
        with client:
            yield Cluster.of(client)


async def _greet(address: str) -> None:
    """A `Client` would wait forever at a port that accepts it and then says nothing."""
    from distributed import Security, rpc

    options = Security().get_connection_args("client")
    async with asyncio.timeout(_CONNECT_SECONDS), rpc(address, connection_args=options) as peer:
        if (await peer.identity())["type"] != "Scheduler":
            raise ConnectionError


@contextmanager
def _unlogged() -> Iterator[None]:
    """Dask logs, with a traceback, each failure that it also raises."""
    logger = logging.getLogger("distributed.client")
    usual, logger.disabled = logger.disabled, True
    try:
        yield
    finally:
        logger.disabled = usual


@dataclass(frozen=True)
class Cluster:
    """A `Runner`. Dask runs the tasks of a lost worker again, on another."""

    is_local: ClassVar[bool] = False

    client: Any
    threads: int
    shares: int

    @classmethod
    def of(cls, client: Any) -> Cluster:
        try:
            client.wait_for_workers(1, timeout=_FIRST_WORKER_SECONDS)
        except TimeoutError:
            raise ClusterError(
                "The cluster has no workers; start some with `dask worker`."
            ) from None
        threads = client.nthreads()
        return cls(client, max(sum(threads.values()), 1), max(len(threads), 1))

    def require_shared(self, scratch: Path, inputs: Sequence[Path]) -> None:
        """Fail before the work unless every worker has this release and sees these paths."""
        paths = [str(path.absolute()) for path in (scratch, *inputs)]

        def inspect() -> tuple[str | None, list[str]]:
            # Sent by value, so that it also runs where unbraid is missing.
            from importlib.util import find_spec
            from pathlib import Path

            version = __import__("unbraid").__version__ if find_spec("unbraid") else None
            return version, [path for path in paths if not Path(path).exists()]

        for worker, answer in self.client.run(inspect, on_error="ignore").items():
            version, unseen = answer
            if version != __version__:
                raise ClusterError(f"The worker {worker} lacks unbraid {__version__}; install it.")
            if paths[0] in unseen:
                raise ClusterError(
                    f"The worker {worker} cannot see {scratch.parent}; name a folder that all"
                    " machines share with --scratch."
                )
            if unseen:
                raise ClusterError(
                    f"The worker {worker} cannot see {unseen[0]}; put it on shared storage, at the"
                    " same path on every machine."
                )

    @contextmanager
    def finally_running(self, tidy: Callable[[], None]) -> Iterator[None]:
        """However the block ends, call `tidy` on each worker that can still be reached."""
        try:
            yield
        finally:
            if self.client.status == "running":
                with suppress(OSError):
                    self.client.run(tidy, on_error="ignore")

    def map(self, work: Callable[[Task, int], Outcome], tasks: Sequence[Task]) -> Iterator[Outcome]:
        # The partials keep Dask from searching our arguments for tasks of its own.
        submit = partial(self.client.submit, pure=False)
        futures: deque[Any] = deque()
        try:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")
                shared = submit(partial(_same, work))  # Sent once, and made again if lost.
                # A few tasks get a worker each, with all its threads; many get a thread each.
                homes = sorted(self.client.nthreads()) if len(tasks) <= self.shares else []
                for number, task in enumerate(tasks):
                    options: dict[str, Any] = {"priority": -number}
                    if homes:
                        options |= {"workers": [homes[number % len(homes)]]}
                        options |= {"allow_other_workers": True}
                    futures.append(submit(partial(_run, task, bool(homes)), shared, **options))
            while futures:
                yield self._result(futures[0])
                futures.popleft()
        finally:
            if futures and self.client.status == "running":
                self.client.cancel(list(futures))

    def _result(self, future: Any) -> Any:
        from distributed import KilledWorker
        from distributed.client import FutureCancelledError
        from distributed.comm import CommClosedError

        last_seen = time.monotonic()
        try:
            while time.monotonic() - last_seen < _DESERTED_SECONDS:
                try:
                    return future.result(timeout=_CONNECT_SECONDS)
                except TimeoutError:
                    last_seen = time.monotonic() if self.client.nthreads() else last_seen
        except KilledWorker:
            raise ClusterError(
                "One task killed several workers in turn; give each more memory or fewer threads."
            ) from None
        except (FutureCancelledError, CommClosedError):
            raise ClusterError("The scheduler went away; start it, and run this again.") from None
        raise ClusterError("The cluster has lost all its workers; start some, and run this again.")


def _same(value: Any) -> Any:
    return value


def _run(task: Task, is_alone: bool, work: Callable[[Task, int], Outcome]) -> Outcome:
    from distributed import get_worker

    return work(task, get_worker().state.nthreads if is_alone else 1)
