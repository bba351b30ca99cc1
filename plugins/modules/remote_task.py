#!/usr/bin/python
"""Places the program, or starts it for one task, on the host and as the user that Ansible chose."""

import json
import os
import sys
from typing import Any, Dict

from ansible.module_utils.basic import _load_params

from ..module_utils.one_task import finish, run_task
from ..module_utils.placement import Placement, PlacementError, platform
from ..module_utils.protocol import failure

DOCUMENTATION = r"""
module: remote_task
short_description: Carries the other modules' tasks to a host; not for use in playbooks
description:
  - The collection runs this by itself for a task on a remote host, with C(become) or with C(async).
author: The kubeplay maintainers
"""


def main() -> None:
    """AnsibleModule would write the arguments to syslog, and return them as the invocation."""
    order = _load_params().get("order")
    try:
        result = _obey(json.loads(order)) if order else failure("remote_task is not for use in playbooks.")
    except PlacementError as error:
        result = failure(str(error))
    finish(result)


def _obey(order: Dict[str, Any]) -> Dict[str, Any]:
    """Without a request, only say whether the program is here, and which Python runs."""
    os.environ.update(order["variables"])
    program = None
    if platform() in order["builds"]:
        placement = Placement(*order["builds"][platform()])
        if "upload" in order:
            placement.place(order["upload"])
        program = placement.open()
    if not program:
        return {
            **failure("The kubeplay program is not on this host. Run the task again."),
            "kubeplay_lacks": platform(),
        }
    with program:
        if "request" in order:
            return run_task(program.name, order["version"], order["request"])
        return {"changed": False, "kubeplay_python": sys.executable}


if __name__ == "__main__":
    main()
