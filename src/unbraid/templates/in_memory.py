"""Learn and assign templates in one call, for data that is already in memory."""

from datetime import datetime

import numpy as np

from unbraid.core.arrays import Codes
from unbraid.core.events import Events
from unbraid.core.texts import Texts
from unbraid.core.workers import chunks
from unbraid.templates.dialect import GLIMPSE_BYTES, HEAD_BYTES, Dialect
from unbraid.templates.learner import Learned, TemplateLearner
from unbraid.templates.records import read_cells, read_log

# A block's working set should stay in the cache, yet hold many lines of each shape.
BLOCK_BYTES = 4 << 20
_BLOCK_CELLS = 1 << 16


def template_log(
    data: bytes, *, near: datetime | None = None, workers: int | None = None
) -> tuple[Events, Learned]:
    r"""The events of a raw log, and their templates.

    >>> events, learned = template_log(
    ...     b"Dec 31 23:59:59 web cron[71]: job 7 done\nJan  1 00:00:01 web cron[72]: job 8 done\n"
    ... )
    >>> learned.templates.texts, learned.templates.tags, int(events.times[1] - events.times[0])
    (['job <*> done'], ['cron'], 2000000)
    """
    later = (data[part][-GLIMPSE_BYTES:] for part in chunks(len(data), HEAD_BYTES) if part.start)
    dialect = Dialect.of_log(data, near, later)
    learner = TemplateLearner(dialect)
    blocks = read_log((data[part] for part in chunks(len(data), BLOCK_BYTES)), dialect, workers)
    parts = [Events(learner.add(records), records.times) for records in blocks]
    events = Events.join(parts) if parts else Events(np.empty(0, np.int32))
    learned = learner.finish()
    return Events(learned.final_codes[events.codes], events.times), learned


def template_messages(messages: Texts) -> tuple[Codes, Learned]:
    """The template of each message in a column, and the templates."""
    dialect = Dialect.of_cells(messages)
    learner = TemplateLearner(dialect)
    codes = np.empty(len(messages), np.int32)
    for rows in chunks(len(messages), _BLOCK_CELLS):
        cells = Texts(messages.data, messages.starts[rows], messages.ends[rows])
        codes[rows] = learner.add(read_cells(cells, dialect))
    learned = learner.finish()
    return learned.final_codes[codes], learned
