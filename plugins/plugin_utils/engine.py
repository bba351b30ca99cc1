"""Finds or starts this run's engine, and hands it one task."""

import datetime
import fcntl
import hashlib
import json
import multiprocessing
import os
import socket
import subprocess
from collections.abc import Iterable, Mapping
from typing import IO, Any, Callable, Dict, Optional

from ansible import constants

from .program import VERSION, EngineError, program, require_private

__all__ = ["EngineError", "encode", "run"]

GREETING_SECONDS = 30
LAST_WORDS = 4000
# With a socket's name, this stays within the 104 bytes that macOS allows for its path.
LONGEST_FOLDER = 84


def run(
    request: Dict[str, Any],
    folder: str,
    variables: "Optional[Mapping[str, str]]" = None,
    show: Optional[Callable[[Dict[str, str]], None]] = None,
) -> Dict[str, Any]:
    """Run one task in the engine that serves this working folder and these extra variables.

    show gets each line of progress or trace, under that key.
    """
    line = encode(request).encode() + b"\n"
    folder, environment = os.path.abspath(folder), {**os.environ, **(variables or {})}
    name = hashlib.sha256(json.dumps([folder, environment], sort_keys=True).encode()).hexdigest()[:16]
    with _greeted(name, folder, environment) as stream:
        try:
            stream.write(line)
            stream.flush()
            for answer in stream:
                event = json.loads(answer)
                if "result" in event:
                    result: Dict[str, Any] = event["result"]
                    return result
                if show:
                    show(event)
        except (ConnectionError, ValueError):
            pass
    raise EngineError(
        "The kubeplay engine ended during this task, which may be partly done. It may have been killed, "
        "or have run out of memory. Run the task again: that starts a new engine." + _last_words(name)
    )


def _stderr_path(name: str) -> str:
    """The engine writes there only if it crashes. Ansible removes the folder when the run ends."""
    return os.path.join(constants.DEFAULT_LOCAL_TMP, f"kubeplay-{name}.stderr")


def _last_words(name: str) -> str:
    try:
        with open(_stderr_path(name), errors="replace") as stderr:
            words = stderr.read(LAST_WORDS).strip()
    except OSError:
        return ""
    return words and f" Its last words:\n{words}"


def encode(request: Dict[str, Any]) -> str:
    """Return a task as one line of JSON."""
    try:
        return json.dumps(_plain(request), allow_nan=False)
    except (TypeError, ValueError) as error:
        raise EngineError(f"The task's arguments cannot be written as JSON: {error}") from None


def _plain(value: Any) -> Any:
    """Turn what Ansible's YAML and templates produce into what JSON can hold."""
    if value is None or isinstance(value, (str, bool, int, float)):
        return value
    if isinstance(value, Mapping):
        return {_plain(key): _plain(item) for key, item in value.items()}
    if isinstance(value, (datetime.date, datetime.time)):
        return value.isoformat()
    if isinstance(value, bytes):
        return value.decode()
    if type(value).__name__ in ("AnsibleVaultEncryptedUnicode", "EncryptedString"):
        return str(value)
    if isinstance(value, Iterable):
        return [_plain(item) for item in value]
    raise TypeError(f"a value is of type {type(value).__name__}")


def _greeted(name: str, folder: str, environment: Dict[str, str]) -> IO[bytes]:
    """Return a stream to an engine that has taken this connection. Until then nothing is done, so retries are safe."""
    cause = "it ended at once"
    for _ in range(3):
        try:
            path = os.path.join(_private_folder(), name)
            with _connect(path) or _start(path, folder, environment) as connection:
                stream: Any = connection.makefile("rwb")
                connection.settimeout(GREETING_SECONDS)
                greeting = stream.readline()
                connection.settimeout(None)
        except socket.timeout:
            raise EngineError(f"The kubeplay engine did not answer within {GREETING_SECONDS} seconds.") from None
        except (OSError, ValueError) as error:
            cause = str(error)
            continue
        if not greeting:
            continue
        version = json.loads(greeting)["version"]
        if version != VERSION:
            raise EngineError(
                f"The collection is {VERSION}, but its program is {version}. Run 'kubeplay install' again, "
                f"or replace {program()}."
            )
        return stream  # type: ignore[no-any-return]
    raise EngineError(
        f"The kubeplay engine could not be started: {cause}. Check that '{program()} version' runs.{_last_words(name)}"
    )


def _private_folder() -> str:
    """Return this run's folder for sockets, which only this user can enter."""
    run_folder = constants.DEFAULT_LOCAL_TMP
    path = os.path.join(run_folder, "kubeplay")
    if len(os.fsencode(path)) > LONGEST_FOLDER:
        path = "/tmp/kubeplay-" + hashlib.sha256(os.fsencode(run_folder)).hexdigest()[:24]
    require_private(path, "socket")
    return path


def _connect(path: str) -> Optional[socket.socket]:
    connection = socket.socket(socket.AF_UNIX)
    if connection.connect_ex(path) == 0:
        return connection
    connection.close()
    return None


def _start(path: str, folder: str, environment: Dict[str, str]) -> socket.socket:
    """Start an engine, unless another fork has just done so, and connect to it."""
    # Finding it may take a build, which is longer than other forks would wait on a bound socket.
    executable = program()
    with open(os.path.join(constants.DEFAULT_LOCAL_TMP, "kubeplay.lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        connection = _connect(path)
        if connection:
            return connection
        if os.path.exists(path):
            os.unlink(path)
        # Binding here lets other forks queue up while the program is still loading.
        with socket.socket(socket.AF_UNIX) as listener, open(_stderr_path(os.path.basename(path)), "w") as stderr:
            listener.bind(path)
            listener.listen(1024)
            # A worker's parent is the controller. getppid() would name a stranger once the controller is killed.
            controller = getattr(multiprocessing.current_process(), "_parent_pid", None) or os.getpid()
            subprocess.Popen(
                [executable, "engine", f"--socket-fd={listener.fileno()}", f"--controller={controller}"],
                pass_fds=[listener.fileno()],
                cwd=folder,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=stderr,
                start_new_session=True,
            )
            connection = socket.socket(socket.AF_UNIX)
            connection.connect(path)
            return connection
