"""Carries what each task has changed from the action to the summary callback, in a file that the run's forks share.

The callback can't take that from the results: Ansible censors those of no_log tasks before a callback sees them,
and any module may return a key named `changes`.
"""

import json
from typing import Any, Dict, List

from ansible import context

from . import predictions, run_cache

SETTINGS = "summary settings"
ENTRIES = "summary entries"
HIDDEN_NOTE = "It has an effect that check mode cannot predict. no_log hides which."


def start(keep_diffs: bool) -> None:
    """Make the tasks of this run record their changes. Until then, nothing is written."""
    open(run_cache.path_of(ENTRIES), "a").close()
    run_cache.write(SETTINGS, {"keep_diffs": keep_diffs})


def is_check_run() -> bool:
    """Report whether the run was started with --check."""
    return bool(context.CLIARGS.get("check"))


def record(action: Any, task_vars: Dict[str, Any], result: Dict[str, Any]) -> None:
    """Note the result of one call of the action: a task, an item of its loop, or an attempt under `until`."""
    settings = run_cache.read(SETTINGS)
    if settings is None or not any(result.get(key) for key in ("changes", "unknown", "failed", "ansible_job_id")):
        return
    if action._module(task_vars) is None:
        return
    task = action._task
    host = str(task_vars["inventory_hostname"])
    no_log = action._mode("no_log") or bool(getattr(action._play_context, "no_log", False))
    check_mode = action._mode("check_mode")
    only_previews = check_mode and (not is_check_run() or predictions.only_previews(task))
    entry = {
        "uuid": task._uuid,
        "host": host,
        "remote": "" if action._on_controller() else str(task.delegate_to or host),
        "no_log": no_log,
        "done": is_check_run() and not check_mode,
        "job": "" if only_previews else result.get("ansible_job_id", ""),
        "error": str(result.get("msg", "")) if result.get("failed") and not no_log else "",
        **effects({} if only_previews else result, no_log, settings["keep_diffs"]),
    }
    try:
        with run_cache.locked(ENTRIES), open(run_cache.path_of(ENTRIES), "a") as entries:
            entries.write(json.dumps(entry) + "\n")
    except OSError as error:
        message = f"The task ran, but the summary cannot record it: {error}. Check Ansible's local_tmp for free space."
        result.update(failed=True, msg=message)


def effects(result: Dict[str, Any], no_log: bool, keep_diffs: bool) -> Dict[str, Any]:
    """Return a result's `changes` and `unknown`. Under no_log, only the number of changes is kept, in `hidden`.

    The action recreate becomes replace, as other tools' plans call it.
    """
    changes = result.get("changes") or []
    unknown = list(result.get("unknown") or [])
    if no_log:
        return {"changes": [], "hidden": len(changes), "unknown": [HIDDEN_NOTE] if unknown else []}
    kept = [{key: value for key, value in change.items() if keep_diffs or key != "diff"} for change in changes]
    for change in kept:
        if change["action"] == "recreate":
            change["action"] = "replace"
    return {"changes": kept, "hidden": 0, "unknown": unknown}


def read() -> List[Dict[str, Any]]:
    """Return the entries in the order of their recording. It leaves out a last line that a killed worker cut short."""
    with run_cache.locked(ENTRIES), open(run_cache.path_of(ENTRIES)) as entries:
        return [json.loads(line) for line in entries if line.endswith("\n")]
