"""Reaches an engine's socket, and starts the engine if there is none.

relay.py runs this text on a host too, so it imports only the standard library.
"""

import fcntl
import os
import socket
import stat
import subprocess
from typing import Any, Callable, Dict, List, Optional, Sequence

GREETING_SECONDS = 30
CHUNK = 1 << 16


def is_private(folder: str) -> bool:
    """Create the folder if need be, and say whether only this user can enter it."""
    os.makedirs(folder, 0o700, exist_ok=True)
    found = os.lstat(folder)
    return stat.S_ISDIR(found.st_mode) and found.st_uid == os.geteuid() and not found.st_mode & 0o077


def greeted(path: str, start: Callable[[], None]) -> socket.socket:
    """Return a connection that an engine has taken, whose greeting waits to be read.

    Until then nothing is done, so retries are safe.
    """
    cause = OSError("it ended at once")
    for _ in range(3):
        try:
            if not is_private(os.path.dirname(path)):
                raise PermissionError(f"{os.path.dirname(path)} is not a private folder of this user")
            connection = _connect(path) or _started(path, start)
            connection.settimeout(GREETING_SECONDS)
            if connection.recv(1, socket.MSG_PEEK):
                connection.settimeout(None)
                return connection
        except socket.timeout:
            raise OSError(f"it did not answer within {GREETING_SECONDS} seconds") from None
        except OSError as error:
            cause = error
    raise cause


def _connect(path: str) -> Optional[socket.socket]:
    connection = socket.socket(socket.AF_UNIX)
    if connection.connect_ex(path) == 0:
        return connection
    connection.close()
    return None


def _started(path: str, start: Callable[[], None]) -> socket.socket:
    """Start an engine, unless another fork has just done so, and connect to it."""
    lock = os.open(os.path.dirname(path), os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)
        connection = _connect(path)
        if not connection:
            start()
            connection = socket.socket(socket.AF_UNIX)
            connection.connect(path)
        return connection
    finally:
        os.close(lock)


def start_engine(path: str, program: str, flags: List[str], held: Sequence[int] = (), **process: Any) -> None:
    """Binding here lets other forks queue up while the program is still loading."""
    if os.path.exists(path):
        os.unlink(path)
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(path)
        listener.listen(1024)
        # The engine writes there only if it crashes, and removes the file when it leaves.
        with open(path + ".stderr", "w") as stderr:
            subprocess.Popen(
                [program, "engine", f"--socket-fd={listener.fileno()}", *flags],
                pass_fds=[listener.fileno(), *held],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=stderr,
                start_new_session=True,
                **process,
            )


def last_words(path: str) -> str:
    try:
        with open(path + ".stderr", errors="replace") as stderr:
            return stderr.read(CHUNK)
    except OSError:
        return ""


def greeted_on_host(path: str, order: Dict[str, Any]) -> socket.socket:
    """Return a connection to the host's engine. The order holds the text of placement.py, which finds the binary."""

    def start() -> None:
        placement: Dict[str, Any] = {}
        exec(order["placement"], placement)
        os.environ.update(order["variables"])
        binary = placement["find_binary"](order["builds"], order["version"])
        if not binary:
            raise LookupError("the binary is not on this host")
        flags = order["flags"] + (placement["record_flags"]() if order["keep_record"] else [])
        # The engine inherits the lock, which keeps other versions from clearing its binary.
        with binary:
            start_engine(path, binary.name, flags, [binary.fileno()])

    return greeted(path, start)
