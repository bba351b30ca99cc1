"""Ties a port-forward on another host to the run, by a connection that ends when the controller does."""

import contextlib
import os
import signal
import threading
import time
from typing import Callable

from ansible.utils.display import Display

CHECK_SECONDS = 0.2


def hold_in_background(hold: Callable[[], object], controller: int) -> None:
    """Call hold in a process that outlives this worker, and kill that with its children when the controller ends."""
    child = os.fork()
    if child:
        os.waitpid(child, 0)
        return
    try:
        os.setsid()
        if not os.fork():
            _detach_from_worker()
            threading.Thread(target=_end_with, args=(controller,), daemon=True).start()
            hold()
    finally:
        os._exit(0)


def _detach_from_worker() -> None:
    """Point each inherited descriptor at /dev/null, so that whoever reads the run's output sees it end.

    They are not closed, since Python objects still refer to them.
    """
    Display().verbosity = 0
    nowhere = os.open(os.devnull, os.O_RDWR)
    for descriptor in os.listdir("/dev/fd"):
        with contextlib.suppress(OSError):
            os.dup2(nowhere, int(descriptor))


def _end_with(controller: int) -> None:
    """Kill this process group once the controller has ended."""
    while _is_running(controller):
        time.sleep(CHECK_SECONDS)
    os.killpg(0, signal.SIGKILL)


def _is_running(pid: int) -> bool:
    """Report whether a process runs. A zombie does not, though macOS has no /proc to show that."""
    try:
        os.kill(pid, 0)
    except OSError:
        return False
    with contextlib.suppress(OSError), open(f"/proc/{pid}/stat") as stat:
        return not stat.read().rpartition(")")[2].startswith(" Z")
    return True
