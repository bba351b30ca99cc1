"""Tells a task with `prune` what its other loop items and hosts have applied, so that it deletes none of it.

A run that writes records its task in the set's parent. One that changes nothing must write nothing, so its objects are
cached here, on the controller.
"""

import json
from typing import Any, Callable, Dict, List

from ansible.playbook.task_include import TaskInclude

from . import run_cache

Request = Dict[str, Any]
Result = Dict[str, Any]

REPORT = "kubeplay_siblings"
# The options and variables by which hosts may reach different clusters or sets, and so need not wait for each other.
TARGET_OPTIONS = ("host", "context", "kubeconfig", "namespace", "prune")
TARGET_VARIABLES = ("KUBECONFIG", "K8S_AUTH_KUBECONFIG", "K8S_AUTH_CONTEXT", "K8S_AUTH_HOST")


def may_have_siblings(task: Any, task_vars: Dict[str, Any]) -> bool:
    """Return whether the task runs more than once: for several hosts, in a loop, or in an include that loops."""
    loops = any(each.loop is not None or each.loop_with for each in [task, *_includes(task)])
    hosts = len(task_vars.get("ansible_play_hosts_all", ()))
    # run_once runs once in each batch.
    runs_once = task.run_once and len(task_vars.get("ansible_play_batch", ())) == hosts
    return loops or (hosts > 1 and not runs_once)


def run(task: Any, request: Request, variables: Dict[str, str], send: Callable[[Request], Result]) -> Result:
    """Send the task. If it has something to prune, send it again with what its siblings have applied."""
    identity = _identity(task)
    if task.async_val:  # The result is not seen here, so the parent must tell.
        return send({**request, "siblings": {"task": identity, "always_lock": True}})

    def key_of(subject: str) -> str:
        return json.dumps([identity, subject, request["check_mode"]])

    def attempt(**siblings: Any) -> Result:
        """Send the task once, and cache the members that it applied."""
        parents = run_cache.read(key_of("parents")) or []
        result = send({**request, "siblings": {"task": identity, "parents": parents, **siblings}})
        report = result.get(REPORT)
        if report and not report["ask"]:
            _add(key_of(report["parent"]), report["applied"])
            _add(key_of("parents"), [report["parent"]])
        return result

    lock = repr([identity, _target(request, variables)])
    # Hosts with nothing to prune run side by side. One that prunes runs alone, so that every report is in.
    with run_cache.locked(lock, shared=True):
        result = attempt(ask=True)
    if result.get(REPORT, {}).get("ask"):
        with run_cache.locked(lock):
            result = attempt(applied=run_cache.read(key_of(result[REPORT]["parent"])) or [])
    result.pop(REPORT, None)
    return result


def _target(request: Request, variables: Dict[str, str]) -> List[Any]:
    """Return what chooses the task's cluster and set. What is outranked is left out, since it tells no hosts apart."""
    options = {name: request["args"].get(name) for name in TARGET_OPTIONS}
    inventory = request.get("inventory")
    if not inventory or options["host"]:
        return [options, [variables.get(name) for name in TARGET_VARIABLES]]
    for name in ("kubeconfig", "context"):
        options[name] = options[name] or inventory.get(name, {}).get("value")
    options["kubeconfig"] = options["kubeconfig"] or variables.get("K8S_AUTH_KUBECONFIG") or variables.get("KUBECONFIG")
    return [options]


def _add(key: str, items: List[str]) -> None:
    """Add items to the set that is cached under a key."""
    with run_cache.locked(key):
        run_cache.write(key, sorted({*(run_cache.read(key) or []), *items}))


def _includes(task: Any) -> List[Any]:
    """Return the includes and imports that the task came from, the innermost first, up to the outermost include."""
    includes = []
    parent = task._parent
    while parent is not None:
        if isinstance(parent, TaskInclude):
            includes.append(parent)
        parent = parent._parent
    while includes and includes[-1].statically_loaded:
        includes.pop()
    return includes


def _identity(task: Any) -> str:
    """Name the task within this run. An included task is loaded anew for each item and batch, with a new UUID."""
    *included, outermost = [task, *_includes(task)]
    return run_cache.digest(outermost._uuid, [each.get_path() for each in included])
