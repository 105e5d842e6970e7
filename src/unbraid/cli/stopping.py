"""End promptly on Ctrl-C or a request to stop, and leave nothing half written."""

import atexit
import os
import signal
import socket
import sys
import threading
import time

# Seconds that a command has to unwind by itself.
_GRACE = 1.0


def _status(signal_number: int) -> int:
    """As a shell reports a program that this signal ended."""
    return 128 + signal_number


def stop_on_signals() -> None:
    """Turn the signals into exceptions, which remove the drafts of outputs as they pass.

    Python raises them only once a kernel or a library's call returns, so a thread also hears them.
    """
    for name in ("SIGTERM", "SIGHUP"):
        number = getattr(signal, name, None)
        if number and signal.getsignal(number) == signal.SIG_DFL:  # Not under `nohup`.
            signal.signal(number, lambda number, _: sys.exit(_status(number)))
    ears = socket.socketpair()
    ears[1].setblocking(False)
    signal.set_wakeup_fd(ears[1].fileno())
    threading.Thread(target=_end_after_grace, args=[ears], daemon=True).start()


def _end_after_grace(ears: tuple[socket.socket, socket.socket]) -> None:
    (number,) = ears[0].recv(1)
    time.sleep(_GRACE)
    atexit._run_exitfuncs()  # Drafts, scratch folders and the progress bar register here.
    os._exit(_status(number))
