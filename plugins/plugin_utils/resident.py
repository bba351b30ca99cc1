"""Hands a task to the engine that stays on its host, through one command of the user's connection and become."""

import os
import shlex
from pathlib import Path
from typing import Any, Dict, Optional

from ..module_utils import placement, protocol
from . import builds, engine, notes, relay, starting
from .program import VERSION

IDLE_SECONDS = 30
GREETING = f'{{"version":"{VERSION}"}}\n'

RELAY, STARTING, PLACEMENT = (Path(str(module.__file__)).read_bytes() for module in (relay, starting, placement))


def run(
    action: Any, python: str, request: Dict[str, Any], variables: Dict[str, str], show: protocol.Show
) -> Optional[Dict[str, Any]]:
    """Return None if no engine was reached, and so nothing was done. python is the host's command for that."""
    controller = engine.controller_pid() if action._on_controller() else 0
    order = {
        "source": STARTING,
        "placement": PLACEMENT,
        "builds": builds.known(),
        "flags": [f"--controller={controller}", f"--idle={IDLE_SECONDS}s"],
        "variables": variables,
    }
    arguments = (notes.digest(os.uname().nodename), notes.digest(variables), GREETING.encode(), ascii(order).encode())
    script = RELAY + f"\nrelay{arguments!a}\n".encode()
    loader = f"import sys; exec(sys.stdin.buffer.read({len(script)}))"
    command = f"{action._compute_environment_string()} {python} -ISc {shlex.quote(loader)}"
    # ssh can be set to repeat a command whose connection was lost. By the id, the engine refuses that.
    line = engine.encode({**request, "id": os.urandom(16).hex()})
    output = action._low_level_execute_command(command.strip(), in_data=script + line.encode() + b"\n")

    # A login's scripts may print something first.
    _, greeting, answers = output["stdout"].partition(GREETING)
    if not greeting:
        return None
    result = protocol.exchange(answers.split("\n"), VERSION, lambda: None, show)
    return protocol.failure(protocol.ended(output["stderr"])) if result is None else result
