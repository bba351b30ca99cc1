"""Hands a task to the engine that stays on its host, through one command of the user's connection and become."""

import os
import shlex
from pathlib import Path
from typing import Any, Dict

from ..module_utils import placement, protocol
from . import builds, engine, notes, relay, starting
from .host import Host
from .program import VERSION, EngineError

IDLE_SECONDS = 30
GREETING = f'{{"version":"{VERSION}"}}\n'

RELAY, STARTING, PLACEMENT = (Path(str(module.__file__)).read_bytes() for module in (relay, starting, placement))


class NoEngineError(EngineError):
    """No engine was reached, and so nothing was done."""


def greets(host: Host, python: str) -> bool:
    """Start the host's engine unless it runs, and report whether it greets. python is the host's command for that."""
    return GREETING in _relay(host, python, "")["stdout"]


def run(host: Host, python: str, request: Dict[str, Any], show: protocol.Show) -> Dict[str, Any]:
    """Run one task in the host's engine, and return its result."""
    output = _relay(host, python, engine.encode(request))
    # A login's scripts may print something first.
    _, greeting, answers = output["stdout"].partition(GREETING)
    if not greeting:
        raise NoEngineError(
            "The kubeplay engine could not be started on this host, so nothing was done. Run the task again."
            + protocol.quoted(output["stderr"])
        )
    result = protocol.exchange(answers.split("\n"), VERSION, lambda: None, show)
    return protocol.failure(protocol.ended(output["stderr"])) if result is None else result


def _relay(host: Host, python: str, line: str) -> Dict[str, Any]:
    """Run relay.py on the host, with the request's line after it on standard input."""
    controller = engine.controller_pid() if host.is_controller else 0
    order = {
        "source": STARTING,
        "placement": PLACEMENT,
        "version": VERSION,
        "builds": builds.known(),
        "flags": [f"--controller={controller}", f"--idle={IDLE_SECONDS}s"],
        "variables": host.variables,
        "keep_record": not host.is_controller,
    }
    run_name = notes.digest(os.uname().nodename)
    arguments = (run_name, notes.digest(host.variables), GREETING.encode(), ascii(order).encode())
    script = RELAY + f"\nrelay{arguments!a}\n".encode()
    loader = f"import sys; exec(sys.stdin.buffer.read({len(script)}))"
    return host.run_with_input(f"{python} -ISc {shlex.quote(loader)}", script + line.encode() + b"\n")
