"""Hands a task to the engine that stays on its host, through one command of the user's connection and become."""

import os
import shlex
from pathlib import Path
from typing import Any, Dict

from ..module_utils import binary_store, protocol
from . import engine, engine_start, relay, remote_binaries, run_cache
from .collection import BUILD
from .errors import NoEngineError
from .host import Host

IDLE_SECONDS = 30
GREETING = f'{{"version":"{BUILD}"}}\n'

# The source files that are sent to the host.
RELAY = Path(str(relay.__file__)).read_bytes()
ENGINE_START = Path(str(engine_start.__file__)).read_bytes()
BINARY_STORE = Path(str(binary_store.__file__)).read_bytes()


def greets(host: Host, python: str) -> bool:
    """Start the host's engine unless it runs, and report whether it sends its greeting. python runs the relay."""
    return GREETING in _relay(host, python, "")["stdout"]


def run(host: Host, python: str, request: Dict[str, Any], show: protocol.Show) -> Dict[str, Any]:
    """Run one task in the host's engine, and return its result."""
    output = _relay(host, python, engine.encode(request))
    # A login's scripts may print something first.
    _, greeting, responses = output["stdout"].partition(GREETING)
    if not greeting:
        raise NoEngineError(
            "The kubeplay engine could not be started on this host, so nothing was done. Run the task again."
            + protocol.quote_stderr(output["stderr"])
        )
    result = protocol.exchange(responses.split("\n"), BUILD, lambda: None, show)
    return protocol.failure(protocol.crash_message(output["stderr"])) if result is None else result


def _relay(host: Host, python: str, line: str) -> Dict[str, Any]:
    """Run relay.py on the host, with the request's line after it on standard input."""
    controller = engine.controller_pid() if host.is_controller else 0
    payload = {
        "source": ENGINE_START,
        "binary_store": BINARY_STORE,
        "version": BUILD,
        "builds": remote_binaries.known(),
        "flags": [f"--controller={controller}", f"--idle={IDLE_SECONDS}s"],
        "variables": host.variables,
        "keep_record": not host.is_controller,
    }
    run_name = run_cache.digest(os.uname().nodename)
    arguments = (run_name, run_cache.digest(host.variables), GREETING.encode(), ascii(payload).encode())
    script = RELAY + f"\nrelay{arguments!a}\n".encode()
    loader = f"import sys; exec(sys.stdin.buffer.read({len(script)}))"
    return host.run_with_input(f"{python} -ISc {shlex.quote(loader)}", script + line.encode() + b"\n")
