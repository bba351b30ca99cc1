"""Hands a task to the engine that stays on its host, through one command of the user's connection and become."""

import os
import shlex
from typing import Any, Dict, Optional

from ..module_utils import protocol, relay
from . import engine, notes
from .program import VERSION

IDLE_SECONDS = 30
GREETING = f'{{"version":"{VERSION}"}}\n'

with open(relay.__file__, "rb") as _file:
    SOURCE = _file.read()


def run(
    action: Any, place: Dict[str, str], request: Dict[str, Any], variables: Dict[str, str], show: protocol.Show
) -> Optional[Dict[str, Any]]:
    """Return None if no engine was reached, and so nothing was done. place has the host's Python and program."""
    controller = engine.controller_pid() if action._on_controller() else 0
    order = {
        "run": notes.digest(os.uname().nodename),
        "name": notes.digest(place["program"], variables),
        "program": place["program"],
        "flags": [f"--controller={controller}", f"--idle={IDLE_SECONDS}s"],
        "variables": variables,
        "greeting": GREETING,
    }
    script = SOURCE + f"\nrelay({order!a})\n".encode()
    loader = f"import sys; exec(sys.stdin.buffer.read({len(script)}))"
    command = f"{action._compute_environment_string()} {shlex.quote(place['python'])} -ISc {shlex.quote(loader)}"
    # ssh can be set to repeat a command whose connection was lost. By the id, the engine refuses that.
    line = engine.encode({**request, "id": os.urandom(16).hex()})
    output = action._low_level_execute_command(command.strip(), in_data=script + line.encode() + b"\n")

    # A login's scripts may print something first.
    _, greeting, answers = output["stdout"].partition(GREETING)
    if not greeting:
        return None
    result = protocol.exchange(answers.split("\n"), VERSION, lambda: None, show)
    return protocol.failure(protocol.ended(output["stderr"])) if result is None else result
