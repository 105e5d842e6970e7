"""The `unbraid` program: its commands, and how every one of them ends."""

import errno
import gc
import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from cyclopts import App, CycloptsError, Parameter

from unbraid import __version__
from unbraid.cli.stopping import stop_on_signals
from unbraid.cli.terminal import harmless
from unbraid.core.errors import UnbraidError

# Each is the function, or group, of that name in the module of that name. Such a module imports
# the API inside its functions, so that --help does not wait for Numba and Polars.
_COMMANDS = (
    "split",
    "cases",
    "index",
    "search",
    "join",
    "dedup",
    "learn",
    "score",
    "identify",
    "spam",
    "genes",
    "inspect",
    "completion",
)

_OPTION = re.compile(r"--?[a-zA-Z][\w-]*(=.*)?")
_USER_ERROR, _FAULT = 2, 1
_INTERRUPTED, _PIPE_CLOSED = 130, 141  # As a shell reports these signals.


def _refuse_unknown_options(_: object, value: object) -> None:
    """A path may be `-`, and so a mistyped option would be taken for a file."""
    for path in value if isinstance(value, list | tuple) else [value]:
        if isinstance(path, Path) and _OPTION.fullmatch(str(path)) and not path.exists():
            raise CycloptsError(msg=f"Unknown option: {path}.")


app = App(
    name="unbraid",
    help="Split interleaved logs into their sources, and other tools for sequences of symbols."
    "\n\nExample: unbraid split app.log --report app.html",
    version=__version__,
    help_format="plaintext",
    default_parameter=Parameter(
        negative=(),
        validator=_refuse_unknown_options,
        show_default=lambda value: str(value) if type(value) in (int, float, str) else None,
    ),
    result_action="return_value",
    suppress_keyboard_interrupt=False,
)
for _position, _name in enumerate(_COMMANDS):
    _module = __import__(f"unbraid.cli.{_name}", fromlist=[_name])
    app.command(getattr(_module, _name), name=_name)
    app[_name].sort_key = _position


def main() -> NoReturn:
    stop_on_signals()
    # Our threads are the --workers. Those of BLAS would only spin beside them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("POLARS_ROW_GROUP_PREFETCH_SIZE", "1")  # Halves the memory for Parquet.
    # Searching Numba's and Polars' modules for garbage, as they load and again at exit, would
    # take a third of a short run.
    gc.set_threshold(100_000)
    status = run(sys.argv[1:])
    gc.freeze()
    sys.exit(status)


def run(arguments: Sequence[str]) -> int:
    """Run one command and return its exit status. Whatever goes wrong is one line on stderr."""
    try:
        app(arguments, exit_on_error=False, print_error=False)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        _discard_unwritten_output()
        return _PIPE_CLOSED
    except CycloptsError as error:
        command = f" {arguments[0]}" if arguments and arguments[0] in _COMMANDS else ""
        if re.match(r"Unknown option: \W?--report\b", str(error)):
            return _fail("--report is for split, cases, dedup and score; use -o or --json here.")
        return _fail(f"{error} See unbraid{command} --help.")
    except UnbraidError as error:
        return _fail(str(error))
    except OSError as error:
        if error.errno == errno.ENOSPC:
            _discard_unwritten_output()
        return _fail(_describe(error))
    except MemoryError:
        return _fail("Out of memory; try fewer --workers or a smaller input.")
    except BaseException as error:  # A panic in Polars is no Exception.
        if isinstance(error, SystemExit) or os.environ.get("UNBRAID_DEBUG"):
            raise
        cause = f"{type(error).__name__}: {error}"
        return _fail(f"Internal error ({cause}); set UNBRAID_DEBUG=1 and report it.", _FAULT)
    return 0


def _describe(error: OSError) -> str:
    remedy = {
        errno.ENOENT: "check the path",
        errno.EISDIR: "name a file",
        errno.EACCES: "check its permissions",
        errno.EROFS: "write elsewhere",
        errno.EFBIG: "write elsewhere, or compress the output",
        errno.ENOSPC: "free some, or write elsewhere (TMPDIR holds temporary files)",
    }.get(error.errno or 0)
    place = f"{error.filename}: " if error.filename else ""
    return f"{place}{error.strerror or error}{f'; {remedy}' if remedy else ''}."


def _fail(message: str, status: int = _USER_ERROR) -> int:
    print(f"unbraid: {harmless(' '.join(message.splitlines()))}", file=sys.stderr)
    return status


def _discard_unwritten_output() -> None:
    """Python flushes stdout once more as it exits, and would report the same failure again."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
