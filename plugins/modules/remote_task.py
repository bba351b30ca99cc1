#!/usr/bin/python
"""Starts the program for one task, on the host and as the user that Ansible chose."""

import contextlib
import json
import os
import select
import socket
import subprocess
import sys
import threading
from typing import Any, Dict, List

from ansible.module_utils.basic import _load_params

from ..module_utils.placement import FOLDER_VARIABLE, Placement, PlacementError

DOCUMENTATION = r"""
module: remote_task
short_description: Carries the other modules' tasks to a host; not for use in playbooks
description:
  - The collection runs this by itself for a task on a remote host, with C(become) or with C(async).
author: The kubeplay maintainers
"""

LAST_WORDS = 4000


def main() -> None:
    """AnsibleModule would write the arguments to syslog, and return them as the invocation."""
    order = _load_params().get("order")
    try:
        result = _obey(json.loads(order)) if order else _failure("remote_task is not for use in playbooks.")
    except PlacementError as error:
        result = _failure(str(error))
    sys.stdout.write("\n" + json.dumps(result) + "\n")
    sys.exit(0)  # Ansible fails a module that merely returns.


def _obey(order: Dict[str, Any]) -> Dict[str, Any]:
    """Without a request, only say whether the program is here."""
    os.environ.update(order["variables"])
    here = os.uname()
    platform = f"{here.sysname} {here.machine}"
    program = None
    if platform in order["builds"]:
        placement = Placement(*order["builds"][platform])
        if "upload" in order:
            placement.place(order["upload"])
        program = placement.open()
    if not program:
        return {**_failure("The kubeplay program is not on this host. Run the task again."), "kubeplay_lacks": platform}
    with program:
        return _run(program.name, order) if "request" in order else {"changed": False}


def _run(path: str, order: Dict[str, Any]) -> Dict[str, Any]:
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
        return _failure(
            f"This host cannot run {path}: {error.strerror}. If its disk is mounted noexec, or a policy forbids "
            f"programs there, name another folder with {FOLDER_VARIABLE} in the task's environment."
        )
    threading.Thread(target=_cancel_when_ansible_leaves, args=(ours,), daemon=True).start()
    last_words: List[bytes] = []
    listener = threading.Thread(target=last_words.extend, args=(process.stderr,), daemon=True)
    listener.start()
    trace: List[str] = []
    with ours, contextlib.suppress(OSError, ValueError), ours.makefile("rb") as answers:
        version = json.loads(answers.readline())["version"]
        if version != order["version"]:
            return _failure(
                f"The collection is {order['version']}, but its program for this host is {version}. "
                "Replace that program on the controller."
            )
        ours.sendall(json.dumps(order["request"]).encode() + b"\n")
        for answer in answers:
            event = json.loads(answer)
            if "trace" in event:
                trace.append(event["trace"])
            elif "result" in event:
                return {**event["result"], "kubeplay_trace": trace} if trace else dict(event["result"])
    process.wait()
    listener.join(1)
    words = b"".join(last_words)[:LAST_WORDS].decode(errors="replace").strip()
    return _failure(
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


def _failure(message: str) -> Dict[str, Any]:
    return {"changed": False, "failed": True, "msg": message}


if __name__ == "__main__":
    main()
