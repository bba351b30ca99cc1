"""Starts the binary for one task, from a module."""

import contextlib
import json
import select
import socket
import subprocess
import threading
from typing import Any, Dict, List, Sequence

from .binary_store import DIRECTORY_VARIABLE
from .protocol import VersionError, crash_message, exchange, failure


def run_task(path: str, version: str, request: Dict[str, Any], flags: Sequence[str] = ()) -> Dict[str, Any]:
    """Run one task in a new `kubeplay task` process, and return its result.

    Its standard input is a socket, whose end cancels the task, however this process ends.
    A process that has opened a port-forward stays to serve it, so it is not waited for.
    """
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
            f"executables there, name another directory with {DIRECTORY_VARIABLE} in the task's environment."
        )
    threading.Thread(target=_cancel_on_disconnect, args=(ours,), daemon=True).start()
    stderr: List[bytes] = []
    reader = threading.Thread(target=stderr.extend, args=(process.stderr,), daemon=True)
    reader.start()
    lines: List[Dict[str, str]] = []
    try:
        with ours.makefile("rb") as responses:
            result = exchange(
                responses, version, lambda: ours.sendall(json.dumps(request).encode() + b"\n"), lines.append
            )
    except VersionError as error:
        return failure(
            f"The collection is {version}, but its binary for this host is {error}. "
            f"That binary is {path}. Run 'kubeplay install' again, or replace that platform's binary on the controller."
        )
    finally:
        _hang_up(ours)
    if result is not None:
        trace = [line["trace"] for line in lines if "trace" in line]
        return {**result, "kubeplay_trace": trace} if trace else result
    process.wait()
    reader.join(1)
    return failure(
        f"{path} ended with status {process.returncode}. If it is damaged, remove it, and it is uploaded again. "
        + crash_message(b"".join(stderr).decode(errors="replace"))
    )


def _cancel_on_disconnect(connection: socket.socket) -> None:
    """Close the connection when standard output is closed. Without a terminal, only that shows that Ansible has gone.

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
