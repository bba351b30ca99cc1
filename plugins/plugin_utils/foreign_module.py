"""Serves a module of another collection that takes its action from kubernetes.core."""

import os
from typing import Any, Dict, List

import yaml

from .errors import InputError
from .task_files import find
from .templates import render


def run_foreign(action: Any, on_controller: bool, task_vars: Dict[str, Any]) -> Dict[str, Any]:
    """Run the module on the task's host. It reads its own files, and gets templates as a rendered definition."""
    task = action._task
    loader = action._loader
    args = dict(task.args)
    search_path = task.get_search_path()

    def locate(path: str) -> str:
        found = find(loader, search_path, "files", path)
        return str(loader.get_real_file(found)) if found and os.path.isfile(found) else found or path

    if on_controller and isinstance(args.get("kubeconfig"), str):
        args["kubeconfig"] = os.pathsep.join(locate(path) for path in args["kubeconfig"].split(os.pathsep))
    if on_controller and isinstance(args.get("src"), str) and "://" not in args["src"]:
        args["src"] = locate(args["src"])
    if args.get("template") and not args.get("definition"):
        rendered = render(args.pop("template"), loader, action._templar, search_path, task_vars)
        documents = [document for item in rendered for document in _documents(item["path"], item["output"])]
        args["definition"] = [document for document in documents if document]
    return dict(action._execute_module(task.action, args, task_vars=task_vars, wrap_async=bool(task.async_val)))


def _documents(path: str, output: Any) -> List[Any]:
    """Parse a template's output as YAML documents."""
    try:
        return list(yaml.safe_load_all(output)) if isinstance(output, str) else [output]
    except yaml.MarkedYAMLError as error:
        # The error's own text quotes the line, which may hold a secret.
        line = error.problem_mark.line + 1
        raise InputError(f"{path} does not render to valid YAML.", f"See line {line} of its output.") from None
