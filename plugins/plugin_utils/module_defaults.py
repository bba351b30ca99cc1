"""Lets module_defaults for one name of a module reach its other names.

Ansible does that for a name that redirects, but ansible-lint rejects such names, so the drop-ins have none.
"""

from typing import Any, Dict, List

from ansible.parsing.mod_args import ModuleArgsParser

CORE = "kubeplay.core"
KUBERNETES = ("kubernetes.core", "community.kubernetes")
OKD = ("community.okd", "redhat.openshift")


def with_defaults(task: Any, templar: Any, resolved: str, module: str, omit: Any) -> Dict[str, Any]:
    """Return the task's arguments with the defaults for every name of its module.

    resolved is the full name that the task uses, and module is the name in kubeplay.core.
    """
    args = dict(task.args)
    if not task.module_defaults:
        return args
    applied = _entries(task, [resolved], resolved)
    expected = _entries(task, _names(module), f"{CORE}.{module}")
    if applied == expected:
        return args
    for name in set(_merged(applied, templar)) - set(_written(task, templar)):
        args.pop(name, None)
    # Before ansible-core 2.19, omit is a text that the caller removes.
    defaults = {name: value for name, value in _merged(expected, templar).items() if omit is None or value != omit}
    return {**defaults, **args}


def _names(module: str) -> List[str]:
    """Return every full name by which a playbook can call a module."""
    if module == "okd_k8s":
        return [f"{CORE}.okd_k8s", *(f"{collection}.k8s" for collection in OKD)]
    collections = (CORE, *KUBERNETES) if module == "k8s" else (CORE, *KUBERNETES, *OKD)
    return [f"{collection}.{module}" for collection in collections]


def _entries(task: Any, names: List[str], member: str) -> List[Any]:
    """Return the module_defaults entries for any of the names, or for a group of member, lowest precedence first.

    As in Ansible, an inner scope replaces an outer one's entry, and a module's entry overrides a group's.
    """
    entries: Dict[str, Any] = {}
    for scope in task.module_defaults:
        entries.update({member if key in names else key: values for key, values in scope.items()})
    groups = ["group/" + group for group in task._parent._play._action_groups.get(member, ())]
    return [entries[key] for key in [*(key for key in entries if key in groups), member] if entries.get(key)]


def _merged(entries: List[Any], templar: Any) -> Dict[str, Any]:
    return {name: value for entry in entries for name, value in templar.template(entry).items()}


def _written(task: Any, templar: Any) -> List[str]:
    """Return the options that are written in the task itself. In task.args they are already mixed with defaults."""
    args = ModuleArgsParser(task._ds, task.collections).parse(skip_action_validation=True)[1]
    return [*args, *templar.template(args.get("_variable_params") or args.get("_raw_params") or {})]
