"""Give each block of a stream some of the events on either side of it."""

from collections import deque
from collections.abc import Iterable, Iterator

from unbraid.core.events import Events


def with_margins(
    blocks: Iterable[Events], before: int, after: int
) -> Iterator[tuple[Events, slice]]:
    """Each block within its margins, and where in those it lies."""
    waiting: deque[Events] = deque()
    past: list[Events] = []

    def release() -> tuple[Events, slice]:
        block = waiting.popleft()
        start = sum(map(len, past))
        end = start + len(block)
        events = Events.join([*past, block, *(later[:after] for later in waiting)])
        past[:] = [events[max(end - before, 0) : end]]
        return events, slice(start, end)

    for block in blocks:
        waiting.append(block)
        while waiting and sum(map(len, waiting)) - len(waiting[0]) >= after:
            yield release()
    while waiting:
        yield release()
