"""Runs a module of a drop-in whose file another collection's action has sent to the host."""

import json
import os
import shutil
import sys
from typing import Any, Dict, NoReturn

from ansible.module_utils.basic import _load_params

from .binary_store import find_any_binary
from .protocol import failure
from .task_process import run_task


def run(module: str, version: str, installed: str) -> None:
    """Run a module with the arguments that Ansible sent, print its result, and exit.

    installed is the binary's path on the controller. No action of ours runs, so nothing uploads one.
    """
    params = _load_params()
    binary = installed if os.access(installed, os.X_OK) else find_any_binary() or shutil.which("kubeplay")
    if not binary:
        _finish(
            failure(
                f"Another collection ran {module} on a host that lacks the kubeplay binary. "
                "Run any kubeplay task there first, or put kubeplay on its PATH."
            )
        )
    request = {
        "module": module,
        "args": {name: value for name, value in params.items() if not name.startswith("_ansible_")},
        "check_mode": bool(params.get("_ansible_check_mode")),
        "diff": bool(params.get("_ansible_diff")),
        "registered": True,  # The other collection's action reads the result.
    }
    _finish(run_task(binary, version, request))


def _finish(result: Dict[str, Any]) -> NoReturn:
    sys.stdout.write("\n" + json.dumps(result) + "\n")
    sys.exit(0)  # Ansible fails a module that merely returns.
