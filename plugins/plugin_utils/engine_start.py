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


def is_private(directory: str) -> bool:
    """Create the directory if need be, and say whether only this user can enter it."""
    os.makedirs(directory, 0o700, exist_ok=True)
    found = os.lstat(directory)
    return stat.S_ISDIR(found.st_mode) and found.st_uid == os.geteuid() and not found.st_mode & 0o077


def connect(path: str, start: Callable[[], None]) -> socket.socket:
    """Return a connection to the engine at path, whose greeting waits to be read. Call start if there is no engine.

    No task is sent before the greeting, so retries are safe.
    """
    cause = OSError("it ended at once")
    for _ in range(3):
        try:
            if not is_private(os.path.dirname(path)):
                raise PermissionError(f"{os.path.dirname(path)} is not a private directory of this user")
            connection = _try_connect(path) or _start_and_connect(path, start)
            connection.settimeout(GREETING_SECONDS)
            if connection.recv(1, socket.MSG_PEEK):
                connection.settimeout(None)
                return connection
        except socket.timeout:
            raise OSError(f"it did not respond within {GREETING_SECONDS} seconds") from None
        except OSError as error:
            cause = error
    raise cause


def _try_connect(path: str) -> Optional[socket.socket]:
    connection = socket.socket(socket.AF_UNIX)
    if connection.connect_ex(path) == 0:
        return connection
    connection.close()
    return None


def _start_and_connect(path: str, start: Callable[[], None]) -> socket.socket:
    """Start an engine, unless another fork has just done so, and connect to it."""
    lock = os.open(os.path.dirname(path), os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)
        connection = _try_connect(path)
        if not connection:
            start()
            connection = socket.socket(socket.AF_UNIX)
            connection.connect(path)
        return connection
    finally:
        os.close(lock)


def start_engine(path: str, binary: str, flags: List[str], held: Sequence[int] = (), **process: Any) -> None:
    """Bind the socket at path, and start an engine on it. The engine also inherits the descriptors in held.

    Binding here lets other forks queue up while the binary is still loading.
    """
    if os.path.exists(path):
        os.unlink(path)
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(path)
        listener.listen(1024)
        # The engine writes there only if it crashes, and removes the file when it exits.
        with open(path + ".stderr", "w") as stderr:
            subprocess.Popen(
                [binary, "engine", f"--socket-fd={listener.fileno()}", *flags],
                pass_fds=[listener.fileno(), *held],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=stderr,
                start_new_session=True,
                **process,
            )


def read_stderr(path: str) -> str:
    """Return what the engine at path wrote to standard error, which it does only if it crashes."""
    try:
        with open(path + ".stderr", errors="replace") as stderr:
            return stderr.read(CHUNK)
    except OSError:
        return ""


def connect_on_host(path: str, payload: Dict[str, Any]) -> socket.socket:
    """Return a connection to the host's engine. The payload holds the source of binary_store.py."""

    def start() -> None:
        binary_store: Dict[str, Any] = {}
        exec(payload["binary_store"], binary_store)
        os.environ.update(payload["variables"])
        binary = binary_store["find_binary"](payload["builds"], payload["version"])
        if not binary:
            raise LookupError("the binary is not on this host")
        flags = payload["flags"] + (binary_store["record_flags"]() if payload["keep_record"] else [])
        # The engine inherits the lock, which keeps other versions from clearing its binary.
        with binary:
            start_engine(path, binary.name, flags, [binary.fileno()])

    return connect(path, start)
