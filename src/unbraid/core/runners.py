"""Where the tasks of a large job run: on this machine's threads, or on a cluster's workers."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar, Protocol

from unbraid.core.workers import Outcome, Task, ordered_map


class Runner(Protocol):
    is_local: ClassVar[bool]  # Whether tasks run in this process, and so can call back into it.

    @property
    def threads(self) -> int:
        """How many there are in all."""

    @property
    def shares(self) -> int:
        """Into how many tasks to cut work that has a costly setup, such as building an index."""

    def map(self, work: Callable[[Task, int], Outcome], tasks: Sequence[Task]) -> Iterator[Outcome]:
        """`work(task, threads)` for each task, in order. A task may be run more than once."""


@dataclass(frozen=True, slots=True)
class Threads:
    """Tasks run side by side, and divide the threads among them."""

    is_local: ClassVar[bool] = True

    threads: int
    shares: int = 1

    def map(self, work: Callable[[Task, int], Outcome], tasks: Sequence[Task]) -> Iterator[Outcome]:
        at_once = max(min(len(tasks), self.threads), 1)
        return ordered_map(lambda task: work(task, self.threads // at_once), tasks, at_once)
