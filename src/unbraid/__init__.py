"""Split interleaved logs into their sources, and other tools for sequences of symbols."""

import lazy_loader

__version__ = "0.1.0"

# The public names are listed in __init__.pyi and imported on first use, so that
# `unbraid --help` does not wait for Numba and Polars.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
