"""Carries out what the controller asks of the module remote_task: to place the binary, or to run one task."""

import os
import sys
from typing import Any, Dict

from .one_task import run_task
from .placement import Placement, PlacementError, find_binary, platform, record_flags
from .protocol import failure


def carry_out(order: Dict[str, Any]) -> Dict[str, Any]:
    """Return the module's result. Without a request, it only says whether the binary is here, and which Python runs."""
    try:
        return _carry_out(order)
    except PlacementError as error:
        return failure(str(error))


def _carry_out(order: Dict[str, Any]) -> Dict[str, Any]:
    os.environ.update(order["variables"])
    if "upload" in order:
        Placement(*order["builds"][platform()]).place(order["upload"])
    binary = find_binary(order["builds"], order["version"])
    if not binary:
        return {
            **failure("The kubeplay binary is not on this host. Run the task again."),
            "kubeplay_lacks": platform(),
        }
    with binary:
        if "request" not in order:
            return {"changed": False, "kubeplay_python": sys.executable}
        flags = record_flags() if "id" in order["request"] else []
        return run_task(binary.name, order["version"], order["request"], flags)
