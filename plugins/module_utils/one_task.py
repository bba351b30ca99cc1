"""Starts the program for one task, from a module."""

import contextlib
import json
import select
import socket
import subprocess
import sys
import threading
from typing import Any, Dict, List, NoReturn

from .placement import FOLDER_VARIABLE

LAST_WORDS = 4000


def run_task(path: str, version: str, request: Dict[str, Any]) -> Dict[str, Any]:
    """Standard input is a socket, whose end cancels the task, however this process ends."""
    ours, theirs = socket.socketpair()
    try:
        with theirs:
            # A session of its own has no terminal for anything to prompt on.
            process = subprocess.Popen(
                [path, "task"],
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
    trace: List[str] = []
    with ours, contextlib.suppress(OSError, ValueError), ours.makefile("rb") as answers:
        found = json.loads(answers.readline())["version"]
        if found != version:
            return failure(
                f"The collection is {version}, but its program for this host is {found}. "
                "Replace that program on the controller."
            )
        ours.sendall(json.dumps(request).encode() + b"\n")
        for answer in answers:
            event = json.loads(answer)
            if "trace" in event:
                trace.append(event["trace"])
            elif "result" in event:
                return {**event["result"], "kubeplay_trace": trace} if trace else dict(event["result"])
    process.wait()
    listener.join(1)
    words = b"".join(last_words)[:LAST_WORDS].decode(errors="replace").strip()
    return failure(
        f"{path} ended with status {process.returncode} during this task, which may be partly done. "
        "It may have been killed, or have run out of memory. If it is damaged, remove it, and it is uploaded again."
        + (words and f" Its last words:\n{words}")
    )


def _cancel_when_ansible_leaves(connection: socket.socket) -> None:
    """With pipelining there is no terminal to hang up, and only standard output shows that nobody listens."""
    if hasattr(select, "poll"):
        watch = select.poll()
        watch.register(1, 0)
        if not watch.poll()[0][1] & select.POLLNVAL:
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)


def failure(message: str) -> Dict[str, Any]:
    return {"changed": False, "failed": True, "msg": message}


def finish(result: Dict[str, Any]) -> NoReturn:
    sys.stdout.write("\n" + json.dumps(result) + "\n")
    sys.exit(0)  # Ansible fails a module that merely returns.
