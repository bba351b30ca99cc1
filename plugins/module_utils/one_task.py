"""Starts the program for one task, from a module."""

import contextlib
import json
import select
import socket
import subprocess
import threading
from typing import Any, Dict, List, Sequence

from .placement import FOLDER_VARIABLE
from .protocol import VersionError, ended, exchange, failure


def run_task(path: str, version: str, request: Dict[str, Any], flags: Sequence[str] = ()) -> Dict[str, Any]:
    """Standard input is a socket, whose end cancels the task, however this process ends."""
    ours, theirs = socket.socketpair()
    try:
        with theirs:
            # A session of its own has no terminal for anything to prompt on.
            process = subprocess.Popen(
                [path, "task", *flags],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                start_new_session=True,
            )
    except OSError as error:
        return failure(
            f"This host cannot run {path}: {error.strerror}. If its disk is mounted noexec, or a policy forbids "
            f"programs there, name another folder with {FOLDER_VARIABLE} in the task's environment."
        )
    threading.Thread(target=_cancel_when_ansible_leaves, args=(ours,), daemon=True).start()
    last_words: List[bytes] = []
    listener = threading.Thread(target=last_words.extend, args=(process.stderr,), daemon=True)
    listener.start()
    lines: List[Dict[str, str]] = []
    try:
        with ours.makefile("rb") as answers:
            result = exchange(
                answers, version, lambda: ours.sendall(json.dumps(request).encode() + b"\n"), lines.append
            )
    except VersionError as error:
        return failure(
            f"The collection is {version}, but its program for this host is {error}. "
            "Replace that program on the controller."
        )
    finally:
        _hang_up(ours)
    if result is not None:
        trace = [line["trace"] for line in lines if "trace" in line]
        return {**result, "kubeplay_trace": trace} if trace else result
    process.wait()
    listener.join(1)
    return failure(
        f"{path} ended with status {process.returncode}. If it is damaged, remove it, and it is uploaded again. "
        + ended(b"".join(last_words).decode(errors="replace"))
    )


def _cancel_when_ansible_leaves(connection: socket.socket) -> None:
    """Hang up when standard output does. With pipelining there is no terminal, so only that shows that nobody listens.

    This also returns when the task ends, since under Mitogen the process goes on to other tasks.
    """
    if hasattr(select, "poll"):
        watch = select.poll()
        watch.register(1, 0)
        watch.register(connection, 0)
        if dict(watch.poll()).get(1, 0) & ~select.POLLNVAL:
            _hang_up(connection)


def _hang_up(connection: socket.socket) -> None:
    with contextlib.suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
