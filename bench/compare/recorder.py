"""A callback that writes each result of the Kubernetes modules as a line of JSON, for `make compare`."""

import json
import os
from typing import Any, Iterable

from ansible.plugins.callback import CallbackBase

COLLECTIONS = ("kubeplay.core.", "kubernetes.core.", "community.kubernetes.", "community.okd.")


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "recorder"
    CALLBACK_NEEDS_ENABLED = False

    def __init__(self) -> None:
        super().__init__()
        self._incumbent = bool(os.environ.get("COMPARE_INCUMBENT"))

    def v2_playbook_on_start(self, playbook: Any) -> None:
        """The playbooks assert kubeplay's results, so the incumbent's run must outlive their failures."""
        if self._incumbent:
            for play in playbook.get_plays():
                play.ignore_errors = True
                _keep_rescues(play.pre_tasks + play.tasks + play.post_tasks)

    def v2_playbook_on_task_start(self, task: Any, is_conditional: bool) -> None:
        """Without `parallel` the incumbent still writes the objects, which later tasks expect."""
        del is_conditional
        if self._incumbent and _is_compared(task):
            task.args.pop("parallel", None)

    def v2_runner_on_ok(self, result: Any) -> None:
        if not _is_loop(result):
            _record(result, failed=False)

    def v2_runner_on_failed(self, result: Any, ignore_errors: bool = False) -> None:
        del ignore_errors
        if not _is_loop(result):
            _record(result, failed=True)

    def v2_runner_item_on_ok(self, result: Any) -> None:
        _record(result, failed=False)

    def v2_runner_item_on_failed(self, result: Any) -> None:
        _record(result, failed=True)


def _keep_rescues(steps: Iterable[Any]) -> None:
    """A failure that a block expects must still reach its rescue."""
    for step in steps:
        if not hasattr(step, "rescue"):
            continue
        if step.rescue:
            step.ignore_errors = False
            for later in step.rescue + step.always:
                later.ignore_errors = True
        _keep_rescues(step.block + step.rescue + step.always)


def _is_compared(task: Any) -> bool:
    return str(task.resolved_action or task.action).startswith(COLLECTIONS)


def _is_loop(result: Any) -> bool:
    return bool(result.task.loop or result.task.loop_with)


def _record(result: Any, failed: bool) -> None:
    task = result.task
    if not _is_compared(task):
        return
    values = {key: value for key, value in result.result.items() if not key.startswith("_ansible")}
    # A loop's item is the playbook's input, and may hold earlier results.
    values.pop(values.pop("ansible_loop_var", None), None)
    record = {
        "place": task.get_path(),
        "name": task.get_name(),
        "host": result.host.get_name(),
        "tags": list(task.tags),
        "onlyKubeplay": not {"parallel", "argv"}.isdisjoint(task.args),
        "result": {"changed": False, **values, "failed": failed},
    }
    with open(os.environ["COMPARE_RECORDS"], "a", encoding="utf-8") as records:
        records.write(json.dumps(record, default=str) + "\n")
