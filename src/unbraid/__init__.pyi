from . import datasets as datasets
from . import metrics as metrics
from .api.edit_index import EditIndex as EditIndex
from .api.events import read_events as read_events
from .api.join import join as join
from .api.join import join_blocks as join_blocks
from .api.load import load as load
from .api.markov_model import MarkovModel as MarkovModel
from .api.split import split as split
from .api.split_model import SplitModel as SplitModel
from .api.split_result import SplitResult as SplitResult
from .api.suffix_tree import SuffixTree as SuffixTree
from .core.errors import InputError as InputError
from .core.errors import LimitError as LimitError
from .core.errors import ModelFileError as ModelFileError
from .core.errors import UnbraidError as UnbraidError
from .core.errors import UsageError as UsageError
from .similarity.alignment import show_edits as show_edits
from .similarity.recall import Recall as Recall
from .similarity.slides.cauchy import CauchyHash as CauchyHash
from .similarity.slides.embedding import WindowEmbedding as WindowEmbedding
from .similarity.slides.qgrams import DeBruijnGraph as DeBruijnGraph
from .similarity.slides.qgrams import qgram_distance as qgram_distance
from .similarity.slides.qgrams import qgram_vector as qgram_vector
from .similarity.slides.tables import HashSearch as HashSearch

__version__: str
