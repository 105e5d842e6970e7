"""Turn a log line into its time, its template and its variables."""

from unbraid.templates.dialect import GLIMPSE_BYTES, HEAD_BYTES, HEAD_CELLS, Dialect
from unbraid.templates.ids import Ids, find_ids
from unbraid.templates.in_memory import BLOCK_BYTES, template_log, template_messages
from unbraid.templates.learner import MAX_TEMPLATES, Learned, TemplateLearner
from unbraid.templates.model import Templates
from unbraid.templates.records import Records, read_cells, read_log

__all__ = [
    "BLOCK_BYTES",
    "GLIMPSE_BYTES",
    "HEAD_BYTES",
    "HEAD_CELLS",
    "MAX_TEMPLATES",
    "Dialect",
    "Ids",
    "Learned",
    "Records",
    "TemplateLearner",
    "Templates",
    "find_ids",
    "read_cells",
    "read_log",
    "template_log",
    "template_messages",
]
