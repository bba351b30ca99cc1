"""Keeps the journal of what the tasks of a --check run would have done, and sends it along with each later task.

The engine encrypts each entry, so the journal can be a file that the run's forks share. The keys are derived from a
secret that is only in the memory of the run's processes.
"""

import base64
import contextlib
import hashlib
import hmac
import json
import multiprocessing
import os
from typing import Any, Callable, Dict, List, Optional

from ansible import context
from ansible.errors import AnsibleError
from ansible.module_utils.parsing.convert_bool import boolean
from ansible.template import Templar

from . import run_cache

Json = Dict[str, Any]
# Sends a request, and returns its result.
Send = Callable[[Json], Json]

OUTPUT = "kubeplay_predictions"
# The key of the list of scopes that have entries. A scope is a cluster, or a user's files on one machine.
SCOPES = "prediction scopes"
# A task asks for each scope that it lacks, and has at most a cluster and a machine. The rest is to spare.
MAX_ATTEMPTS = 8


def applies(check_mode: bool) -> bool:
    """Report whether a task sees predictions: only one in check mode does, and only in a run with --check."""
    return check_mode and bool(context.CLIARGS.get("check"))


def only_previews(task: Any) -> bool:
    """Report whether the playbook sets `check_mode: true` for a task, so that a real run would not change anything."""
    roles = [*(task.get_dep_chain() or []), task._role] if getattr(task, "_role", None) else []
    written = []
    while task is not None:
        # A dynamic include passes its keywords on only through `apply`, which becomes a block.
        if getattr(task, "statically_loaded", True):
            written.append(getattr(task, "_ds", None))
        play = getattr(task, "_play", None)
        task = task._parent
    written += [*reversed(_role_entries(play, roles)), getattr(play, "_ds", None)]
    values = [data["check_mode"] for data in written if isinstance(data, dict) and "check_mode" in data]
    return bool(values) and _is_true_in_real_run(values[0])


def _role_entries(play: Any, roles: List[Any]) -> List[Any]:
    """Return the entries of `roles` and `dependencies` that lead to a role. roles goes from the play's down to it."""
    # One role may be listed twice with other keywords, so an entry is found by its position.
    listed = list(zip(getattr(play, "roles", []), (getattr(play, "_ds", None) or {}).get("roles") or []))
    entries = []
    for role in roles:
        entries += [entry for loaded, entry in listed if loaded is role]
        dependencies = getattr(role._metadata, "dependencies", None) or []
        listed = list(zip(role.get_direct_dependencies(), [each._ds for each in dependencies]))
    return entries


def _is_true_in_real_run(keyword: Any) -> bool:
    """Return the value that a boolean keyword would have without --check. Only a worker can evaluate a template."""
    worker: Any = multiprocessing.current_process()
    if isinstance(keyword, str) and hasattr(worker, "_task_vars"):
        templar = Templar(worker._loader, variables={**worker._task_vars, "ansible_check_mode": False})
        # It may name a variable that only a real run has.
        with contextlib.suppress(AnsibleError):
            keyword = templar.template(keyword)
    return bool(boolean(keyword, strict=False))


def run(request: Json, send: Send, host: str, record: bool = True) -> Json:
    """Send a task with the predictions that it needs, and store its own unless record is false.

    host is the inventory's name for the task's host. It gets the entries of the clusters that its tasks have used, and
    no others.
    """
    result = _run(request, send, host, record, alone=False)
    if result is None:
        # Another fork has predicted a change to the same object meanwhile. This time, none can.
        with run_cache.locked(SCOPES):
            result = _run(request, send, host, record, alone=True)
    return result or {
        "changed": False,
        "failed": True,
        "msg": "The task kept asking for predictions; please report it.",
    }


def run_lookup(request: Json, send: Send) -> Json:
    """Send a lookup's request, with predictions if the task that it belongs to sees them."""
    # Only the worker knows the task in which a lookup runs. Its keywords may not be templated yet.
    worker = multiprocessing.current_process()
    check_mode = getattr(getattr(worker, "_task", None), "check_mode", True)
    if not applies(check_mode is None or _is_true(check_mode, worker)):
        return send(request)
    return run(request, send, getattr(getattr(worker, "_host", None), "name", ""))


def _is_true(keyword: Any, worker: Any) -> bool:
    """Return the value of a boolean keyword of a worker's task."""
    if isinstance(keyword, str):
        keyword = Templar(worker._loader, variables=worker._task_vars).template(keyword)
    return bool(boolean(keyword, strict=False))


def without_secrets(request: Json) -> Json:
    """Return a request without the predicted values of Secrets, or the key to them."""
    if "predictions" not in request:
        return request

    def stripped(entries: str) -> str:
        return "".join(json.dumps({**json.loads(line), "secrets": ""}) + "\n" for line in entries.splitlines())

    views = [{**view, "entries": stripped(view["entries"])} for view in request["predictions"]["views"]]
    return {**request, "predictions": {**request["predictions"], "secrets_root": "", "views": views}}


def _run(request: Json, send: Send, host: str, record: bool, alone: bool) -> Optional[Json]:
    """Send a task until it has all its scopes. Return None if its predictions clash with another fork's."""
    used_key = json.dumps(["scopes used", host])
    used = run_cache.read(used_key) or []
    for _ in range(MAX_ATTEMPTS):
        nonce = os.urandom(16).hex()
        is_empty = not run_cache.read(SCOPES)
        seen = [_read(scope) for scope in used]
        views = [{"scope": scope, "entries": text} for scope, text in zip(used, seen)]
        result = send({**request, "predictions": {**_keys(nonce), "empty": is_empty, "views": views}})
        output = result.pop(OUTPUT, {})
        entries = output.get("entries", []) if record else []
        scopes = [output["missing"]] if "missing" in output else [entry["scope"] for entry in entries]
        for scope in scopes:
            if scope not in used:
                used.append(scope)
                seen.append("")
                run_cache.write(used_key, used)
        if "missing" in output:
            continue
        with contextlib.ExitStack() as stack:
            if entries and not alone:
                stack.enter_context(run_cache.locked(SCOPES))
            if any(_clashes(entry, len(seen[used.index(entry["scope"])])) for entry in entries):
                return None
            for entry in entries:
                scope = entry.pop("scope")
                _append(scope, {**entry, "nonce": nonce})
        return result
    return None


def _keys(nonce: str) -> Dict[str, str]:
    """Return the keys for one task. Each fork inherits the secret from which they are derived.

    The Secrets of each entry have a key of their own, so that a task can write its entry and yet read no other's.
    """
    secret = bytes(multiprocessing.current_process().authkey)
    secrets_root = _derive(secret, "kubeplay secrets")
    keys = {
        "values_key": _derive(secret, "kubeplay values"),
        "secrets_root": secrets_root,
        "secrets_key": _derive(secrets_root, nonce),
    }
    return {name: base64.b64encode(key).decode() for name, key in keys.items()}


def _derive(key: bytes, label: str) -> bytes:
    return hmac.new(key, label.encode(), hashlib.sha256).digest()


def _is_same(one: Json, other: Json) -> bool:
    """Report whether two scopes are the same. A user who may not read a cluster's UID knows only its address."""
    return bool(one["uid"] == other["uid"] if one["uid"] and other["uid"] else one["address"] == other["address"])


def _path(scope: Json) -> Optional[str]:
    """Return the file of a scope's entries, or None if it has none."""
    for index, known in enumerate(run_cache.read(SCOPES) or []):
        if _is_same(scope, known):
            return run_cache.path_of(f"predictions {index}")
    return None


def _read(scope: Json, start: int = 0) -> str:
    """Return a scope's entries from an offset, as lines of JSON, without one that another fork is still writing."""
    try:
        with open(_path(scope) or os.devnull, "rb") as journal:
            journal.seek(start)
            text = journal.read().decode()
    except FileNotFoundError:
        return ""
    return text[: text.rfind("\n") + 1]


def _clashes(entry: Json, seen: int) -> bool:
    """Report whether an entry has a subject in common with one that came after the bytes that its task saw."""
    subjects = set(entry["subjects"])
    later = _read(entry["scope"], seen).splitlines()
    return any(subjects.intersection(json.loads(line)["subjects"]) for line in later)


def _append(scope: Json, entry: Json) -> None:
    """Add an entry to the journal. The caller holds the lock."""
    if _path(scope) is None:
        run_cache.write(SCOPES, [*(run_cache.read(SCOPES) or []), scope])
    with open(str(_path(scope)), "a") as journal:
        journal.write(json.dumps(entry) + "\n")
