"""Serves the inventory variables that choose a host's cluster. The engine applies them."""

import json
import threading
from typing import Any, Dict, Set, Tuple

from ansible.errors import AnsibleConnectionFailure, AnsibleUndefinedVariable
from ansible.release import __version__ as ansible_version
from ansible.utils.display import Display

from . import engine
from .errors import InputError
from .task_files import TaskFiles

# The variables, by the option that each stands for.
VARIABLES = {"kubeconfig": "kubeplay_kubeconfig", "context": "kubeplay_context"}
# These modules read no kubeconfig to reach a cluster, so their hosts are not sent one.
WITHOUT_CLUSTER = (
    "helm_plugin",
    "helm_plugin_info",
    "helm_pull",
    "helm_registry_auth",
    "helm_repository",
    "k8s_auth",
    "kubeconfig",
    "openshift_auth",
)
RETRIES_WITHOUT_UNTIL = tuple(int(number) for number in ansible_version.split(".")[:2]) >= (2, 16)

_rendering = threading.local()
# The tasks and hosts that have reported a change. A loop's items run in one process.
_changed: Set[Tuple[str, str]] = set()


def read(variables: Dict[str, Any], templar: Any, loader: Any, files: Any) -> Dict[str, Any]:
    """Return the request's `inventory`: for each variable that is set, its value or the reason why it has none.

    A vaulted kubeconfig's text is added to files. That is None on another host, where every path is that host's.
    """
    # A lookup in one of the variables, as for a kubeconfig in a Secret, can't depend on them.
    if getattr(_rendering, "active", False):
        return {}
    inventory: Dict[str, Any] = {}
    _rendering.active = True
    try:
        for option, name in VARIABLES.items():
            try:
                rendered = _render(option, variables, templar)
                if rendered and files is not None:
                    # No role is searched, so that every task reads the same file.
                    own_files = TaskFiles(loader, [loader.get_basedir()])
                    own_files.locate_in(rendered)
                    files.update(own_files.decrypted)
                inventory.update({key: {"value": value} for key, value in rendered.items()})
            except Exception as error:  # Before ansible-core 2.19, a template can raise anything.
                inventory[option] = {"error": f"{name} cannot be evaluated: {_cause(error)}"}
    finally:
        _rendering.active = False
    return inventory


def _render(option: str, variables: Dict[str, Any], templar: Any) -> Dict[str, Any]:
    """Return the plain value of an option's variable under that option, or nothing if it is not set or is omit."""
    if VARIABLES[option] not in variables:
        return {}
    given = {option: variables[VARIABLES[option]]}
    rendered = json.loads(engine.encode(templar.template(given) if templar else given))
    # Before ansible-core 2.19, omit is a text that the caller removes.
    omit = variables.get("omit")
    return {key: value for key, value in rendered.items() if not (isinstance(omit, str) and value == omit)}


def _cause(error: Exception) -> str:
    """Return an error's own words. An old Ansible first quotes the whole variable, which may hold a credential."""
    text = str(error).rpartition("original message: ")[2]
    return text.rpartition(": ")[2] if isinstance(error, AnsibleUndefinedVariable) else text


def add_to(request: Dict[str, Any], action: Any, task_vars: Dict[str, Any]) -> None:
    """Add the variables of the task's inventory host to its request."""
    task = action._task
    if request["module"] in WITHOUT_CLUSTER:
        return
    files = request["files"] if action._on_controller() else None
    inventory = read(task_vars, action._templar, action._loader, files) or _delegate_errors(task, task_vars)
    if inventory:
        # Ansible retries no unreachable host, and drops the changes that a loop's earlier items have made.
        retries = task.until or (RETRIES_WITHOUT_UNTIL and task.retries)
        stays_failure = retries or task.async_val or _key(task, task_vars) in _changed
        request["inventory"] = {**inventory, "report_unreachable": not stays_failure}


def _delegate_errors(task: Any, task_vars: Dict[str, Any]) -> Dict[str, Any]:
    """Return an error for each variable that only the task's delegate has, which leaves the cluster ambiguous."""
    host = task_vars.get("inventory_hostname")
    delegate = task_vars.get("ansible_delegated_vars", {}).get(task.delegate_to, {})
    return {
        option: {
            "error": f"{name} is set for the delegate {task.delegate_to}, but the cluster is chosen by the variables "
            f"of {host}, which has none. Set {name} in the task's vars, to a value or to omit"
        }
        for option, name in VARIABLES.items()
        if name in delegate and name not in task_vars
    }


def check_foreign(args: Dict[str, Any], templar: Any, task_vars: Dict[str, Any]) -> None:
    """Reject a task of another collection's module that would go to the current context, and not to its host's."""
    if not any(args.get(option) for option in ("host", *VARIABLES)) and read(task_vars, templar, None, None):
        raise InputError(
            "kubeplay_kubeconfig and kubeplay_context do not apply to a module of another collection.",
            "Give the task kubeconfig or context.",
        )


def finish(result: Dict[str, Any], task: Any, task_vars: Dict[str, Any], no_log: bool) -> Dict[str, Any]:
    """Return the task's result. If the host's cluster was not reached, report that as a connection plugin does."""
    if result.get("changed"):
        _changed.add(_key(task, task_vars))
    if not (result.get("unreachable") and result.get("failed")):
        return result
    message = f"The cluster of {task_vars.get('inventory_hostname')} is unreachable: {result['msg']}"
    if no_log:
        # For the exception, an old Ansible forgets a no_log that is a template.
        return {"changed": False, "unreachable": True, "msg": message}
    for warning in result.get("warnings", ()):
        Display().warning(warning)
    # The exception skips changed_when and failed_when, which expect the module's keys.
    raise AnsibleConnectionFailure(message)


def label(task_vars: Dict[str, Any]) -> str:
    """Return the start of a progress line: the host's name, if lines may come from several hosts or clusters."""
    several = len(task_vars.get("ansible_play_hosts_all", ())) > 1
    named = any(name in task_vars for name in VARIABLES.values())
    return f"[{task_vars.get('inventory_hostname')}] " if several or named else ""


def _key(task: Any, task_vars: Dict[str, Any]) -> Tuple[str, str]:
    return str(task._uuid), str(task_vars.get("inventory_hostname"))
