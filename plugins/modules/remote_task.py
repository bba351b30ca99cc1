#!/usr/bin/python
"""Runs module_utils/remote_main.py on the host and as the user that Ansible chose.

The payload brings that code as text. An import from the collection would hang an async task under Mitogen, which
fetches such imports from the controller only after it has detached the task.
"""

import json
import sys
import types
from typing import Any, List

from ansible.module_utils.basic import _load_params

DOCUMENTATION = r"""
module: remote_task
short_description: Carries the other modules' tasks to a host; not for use in playbooks
description:
  - The collection runs this by itself for a task on a remote host, with C(become) or with C(async).
author: The kubeplay maintainers
"""

PACKAGE = "kubeplay_module_utils"


def main() -> None:
    """Print the payload's result. AnsibleModule would write the arguments to syslog, and return them."""
    text = _load_params().get("payload")
    if text:
        payload = json.loads(text)
        result = _load(payload["sources"]).run(payload)
    else:
        result = {"changed": False, "failed": True, "msg": "remote_task is not for use in playbooks."}
    sys.stdout.write("\n" + json.dumps(result) + "\n")
    sys.exit(0)  # Ansible fails a module that merely returns.


def _load(sources: List[List[str]]) -> Any:
    """Import each pair of a name and a text as a module of one package, and return the last."""
    sys.modules[PACKAGE] = types.ModuleType(PACKAGE)
    for name, text in sources:
        module = types.ModuleType(f"{PACKAGE}.{name}")
        module.__package__ = PACKAGE
        sys.modules[module.__name__] = module
        exec(compile(text, f"{name}.py", "exec"), vars(module))
    return module


if __name__ == "__main__":
    main()
