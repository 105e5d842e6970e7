from . import datasets as datasets
from . import metrics as metrics
from .api.events import read_events as read_events
from .api.load import load as load
from .core.errors import InputError as InputError
from .core.errors import LimitError as LimitError
from .core.errors import ModelFileError as ModelFileError
from .core.errors import UnbraidError as UnbraidError
from .core.errors import UsageError as UsageError

__version__: str
