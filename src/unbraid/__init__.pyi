from . import datasets as datasets
from . import metrics as metrics
from .api.events import read_events as read_events
from .api.load import load as load
from .api.markov_model import MarkovModel as MarkovModel
from .api.suffix_tree import SuffixTree as SuffixTree
from .api.split import split as split
from .api.split_model import SplitModel as SplitModel
from .api.split_result import SplitResult as SplitResult
from .core.errors import InputError as InputError
from .core.errors import LimitError as LimitError
from .core.errors import ModelFileError as ModelFileError
from .core.errors import UnbraidError as UnbraidError
from .core.errors import UsageError as UsageError

__version__: str
