"""Finds or starts this run's engine on the controller, and hands it one task."""

import datetime
import hashlib
import json
import multiprocessing
import os
from collections.abc import Iterable, Mapping
from typing import Any, Dict, Optional

from ansible import constants
from ansible.utils.display import Display

from ..module_utils import protocol
from . import engine_start
from .binary import find_binary
from .collection import BUILD
from .errors import EngineError

# With a socket's name, this stays within the 104 bytes that macOS allows for its path.
LONGEST_DIRECTORY = 84


def _show_prompt(line: Dict[str, str]) -> None:
    """Show a credential plugin's prompt. Standard output belongs to the callback, which may be writing JSON."""
    # Only the worker knows the task in which a lookup or a connection runs.
    task = getattr(multiprocessing.current_process(), "_task", None)
    if "prompt" in line and not getattr(task, "no_log", constants.DEFAULT_NO_LOG):
        Display().display(line["prompt"], stderr=True)


def run(
    request: Dict[str, Any],
    directory: str,
    variables: "Optional[Mapping[str, str]]" = None,
    show: protocol.Show = _show_prompt,
) -> Dict[str, Any]:
    """Run one task in the engine that serves this working directory and these extra variables.

    show gets each line of progress, prompt or trace, under that key.
    """
    line = encode(request)
    directory = os.path.abspath(directory)
    environment = {**os.environ, **(variables or {})}
    name = hashlib.sha256(json.dumps([directory, environment], sort_keys=True).encode()).hexdigest()[:16]
    path = os.path.join(_socket_directory(), name)

    def start() -> None:
        engine_start.start_engine(
            path, find_binary(), [f"--controller={controller_pid()}"], cwd=directory, env=environment
        )

    try:
        connection = engine_start.connect(path, start)
    except (OSError, ValueError) as error:
        raise EngineError(
            f"The kubeplay engine could not be started: {error}. Check that '{find_binary()} version' runs."
            + protocol.quote_stderr(engine_start.read_stderr(path))
        ) from None
    try:
        with connection, connection.makefile("rb") as responses:
            result = protocol.exchange(responses, BUILD, lambda: connection.sendall(line.encode() + b"\n"), show)
    except protocol.VersionError as error:
        raise EngineError(
            f"The collection is {BUILD}, but its binary is {error}. If kubeplay was upgraded during this run, run "
            f"the playbook again. Otherwise run 'kubeplay install' again, or replace {find_binary()}."
        ) from None
    if result is None:
        raise EngineError(protocol.crash_message(engine_start.read_stderr(path)))
    return result


def controller_pid() -> int:
    """Return the process ID of ansible-playbook. In a worker, getppid() would be wrong once that has been killed."""
    return getattr(multiprocessing.current_process(), "_parent_pid", None) or os.getpid()


def _socket_directory() -> str:
    """Return the directory for the sockets of this run's engines."""
    path = os.path.join(constants.DEFAULT_LOCAL_TMP, "kubeplay")
    if len(os.fsencode(path)) <= LONGEST_DIRECTORY:
        return path
    return "/tmp/kubeplay-" + hashlib.sha256(os.fsencode(constants.DEFAULT_LOCAL_TMP)).hexdigest()[:24]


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
