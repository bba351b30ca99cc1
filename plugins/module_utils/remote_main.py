"""Carries out what the controller asks of the module remote_task: to store the binary, or to run one task."""

import os
import sys
from typing import Any, Dict

from .binary_store import Build, StoreError, find_binary, platform, record_flags
from .protocol import failure
from .task_process import run_task


def run(payload: Dict[str, Any]) -> Dict[str, Any]:
    """Return the module's result. Without a request, it only says whether the binary is here, and which Python runs."""
    try:
        return _run(payload)
    except StoreError as error:
        return failure(str(error))


def _run(payload: Dict[str, Any]) -> Dict[str, Any]:
    os.environ.update(payload["variables"])
    if "upload" in payload:
        Build(*payload["builds"][platform()]).store(payload["upload"])
    binary = find_binary(payload["builds"], payload["version"])
    if not binary:
        return {
            **failure("The kubeplay binary is not on this host. Run the task again."),
            "kubeplay_missing_binary": platform(),
        }
    with binary:
        if "request" not in payload:
            return {"changed": False, "kubeplay_python": sys.executable}
        flags = record_flags() if "id" in payload["request"] else []
        return run_task(binary.name, payload["version"], payload["request"], flags)
