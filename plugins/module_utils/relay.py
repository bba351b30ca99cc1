"""Reaches an engine's socket, and starts the engine if there is none.

For a task on a host, this file's text is sent there and run by `python -IS`. It imports as little as it can, since that
is most of the task's time. The relay only carries bytes: protocol.py reads them on the controller.
"""

import _socket
import os
import select
import stat
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable, Dict, List, Optional, Sequence

GREETING_SECONDS = 30
CHUNK = 1 << 16
# These differ from one login or command to the next, and mean nothing to a task.
FLEETING = (b"SSH_CLIENT", b"SSH_CONNECTION", b"SSH_TTY", b"SUDO_", b"XDG_SESSION", b"SHLVL", b"OLDPWD", b"_")


def is_private(folder: str) -> bool:
    """Create the folder if need be, and say whether only this user can enter it."""
    os.makedirs(folder, 0o700, exist_ok=True)
    found = os.lstat(folder)
    return stat.S_ISDIR(found.st_mode) and found.st_uid == os.geteuid() and not found.st_mode & 0o077


def greeted(path: str, start: "Callable[[], None]") -> "_socket.socket":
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
            if connection.recv(1, _socket.MSG_PEEK):
                connection.settimeout(None)
                return connection
        except _socket.timeout:
            raise OSError(f"it did not answer within {GREETING_SECONDS} seconds") from None
        except OSError as error:
            cause = error
    raise cause


def _connect(path: str) -> "Optional[_socket.socket]":
    connection = _socket.socket(_socket.AF_UNIX)
    if connection.connect_ex(path) == 0:
        return connection
    connection.close()
    return None


def _started(path: str, start: "Callable[[], None]") -> "_socket.socket":
    """Start an engine, unless another fork has just done so, and connect to it."""
    import fcntl  # noqa: PLC0415

    lock = os.open(os.path.dirname(path), os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)
        connection = _connect(path)
        if not connection:
            start()
            connection = _socket.socket(_socket.AF_UNIX)
            connection.connect(path)
        return connection
    finally:
        os.close(lock)


def start_engine(path: str, command: "List[str]", held: "Sequence[int]" = (), **process: "Any") -> None:
    """Binding here lets other forks queue up while the program is still loading."""
    import subprocess  # noqa: PLC0415

    if os.path.exists(path):
        os.unlink(path)
    listener = _socket.socket(_socket.AF_UNIX)
    try:
        listener.bind(path)
        listener.listen(1024)
        # The engine writes there only if it crashes, and removes the file when it leaves.
        with open(path + ".stderr", "w") as stderr:
            subprocess.Popen(
                [*command, f"--socket-fd={listener.fileno()}"],
                pass_fds=[listener.fileno(), *held],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=stderr,
                start_new_session=True,
                **process,
            )
    finally:
        listener.close()


def last_words(path: str) -> str:
    try:
        with open(path + ".stderr", errors="replace") as stderr:
            return stderr.read(CHUNK)
    except OSError:
        return ""


def relay(order: "Dict[str, Any]") -> None:
    """Carry the rest of standard input to the engine, and its answers to standard output."""
    request = sys.stdin.buffer.read()
    path = f"/tmp/kubeplay-{order['run']}-{os.geteuid()}/{order['name']}-{_login():x}"
    try:
        connection = greeted(path, lambda: _start_placed(path, order))
    except OSError as error:
        sys.exit(str(error))
    if connection.recv(CHUNK).decode() != order["greeting"]:
        sys.exit("the program is of another version")
    # The greeting is passed on before the task is sent: a controller that lacks it knows that nothing was done.
    _write(order["greeting"].encode())
    try:
        connection.sendall(request)
        watch = select.poll()
        watch.register(connection, select.POLLIN)
        # There is no terminal to hang up, and only standard output shows that nobody listens. Leaving cancels the task.
        watch.register(1, 0)
        while 1 not in dict(watch.poll()) and _write(connection.recv(CHUNK)):
            pass
    except ConnectionError:
        pass
    sys.stderr.write(last_words(path))


def _write(data: bytes) -> bytes:
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()
    return data


def _login() -> int:
    """A new login may have other groups or variables, and then gets another engine. hashlib is slow to import."""
    variables = sorted(item for item in os.environb.items() if not item[0].startswith(FLEETING))
    text = ascii((os.getgid(), sorted(os.getgroups()), os.getcwd(), variables)).encode()
    return int.from_bytes(text, "big") % 0xFFFFFFFFFFFFFFC5


def _start_placed(path: str, order: "Dict[str, Any]") -> None:
    """The host may have been rebooted since the program was placed, and its folder be another user's by now."""
    import fcntl  # noqa: PLC0415

    with open(order["program"], "rb") as program:
        for found in (os.fstat(program.fileno()), os.lstat(os.path.dirname(program.name))):
            if found.st_uid != os.geteuid() or found.st_mode & 0o022:
                raise PermissionError(f"another user can alter {program.name}")
        # The engine inherits the lock, which keeps other versions from clearing its program.
        try:  # noqa: SIM105
            fcntl.flock(program, fcntl.LOCK_SH)
        except OSError:  # Some network file systems have no locks.
            pass
        command = [program.name, "engine", *order["flags"]]
        start_engine(path, command, [program.fileno()], env={**os.environ, **order["variables"]})
