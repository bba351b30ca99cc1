"""The callback that ends a run with a table of its changes, and hands them to `kubeplay plan`."""

import atexit
import json
import os
from typing import Any, Dict, Optional, Tuple

from ansible import constants
from ansible.plugins.callback import CallbackBase

from ..plugin_utils import summary_records, summary_text
from ..plugin_utils.summary_events import Events, Key

DOCUMENTATION = r"""
name: summary
type: aggregate
short_description: End a run with a table of the changes to each cluster
version_added: 0.3.0
description:
  - Lists each object that the run created, updated, replaced or deleted, with deletions first and counts last.
    Under C(--check), it lists what the run would do, and the tasks whose effect cannot be predicted.
  - A task with C(no_log) shows only the number of its changes.
  - Enable it with C(callbacks_enabled = kubeplay.core.summary) in C(ansible.cfg), or C(callback_whitelist) before
    Ansible 2.11. C(kubeplay plan) enables it by itself.
notes:
  - The summary goes to standard output if the stdout callback is C(default), C(yaml), C(debug), C(minimal), C(oneline)
    or AWX's. With any other, which may be writing JSON, it goes to standard error.
"""

TEXT_CALLBACKS = ("default", "yaml", "debug", "minimal", "oneline", "awx_display")


class CallbackModule(CallbackBase):
    """Passes Ansible's events to an Events, and shows its report."""

    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "kubeplay.core.summary"
    CALLBACK_NEEDS_ENABLED = True
    CALLBACK_NEEDS_WHITELIST = True

    def __init__(self) -> None:
        super().__init__()
        # These are removed, so that an ansible-playbook that a task starts does not write its own report there.
        self._report_path = os.environ.pop("KUBEPLAY_PLAN_REPORT", "")
        keep_diffs = bool(os.environ.pop("KUBEPLAY_PLAN_DIFFS", ""))
        self._events = Events(keep_diffs)
        self._play_name = ""
        self._has_inventory = False
        self._unreported = False
        summary_records.start(keep_diffs)
        atexit.register(self._report_if_cut_short, os.getpid())

    def v2_playbook_on_play_start(self, play: Any) -> None:
        self._play_name = play.get_name()
        self._has_inventory = bool(play.get_variable_manager()._inventory.hosts)
        self._unreported = True

    def v2_playbook_on_no_hosts_matched(self) -> None:
        self._events.no_hosts(self._play_name, self._has_inventory)

    def v2_playbook_on_task_start(self, task: Any, is_conditional: bool) -> None:
        self._events.banner(task)

    def v2_playbook_on_handler_task_start(self, task: Any) -> None:
        self._events.banner(task)

    def v2_runner_on_start(self, host: Any, task: Any) -> None:
        self._events.started((task._uuid, host.get_name()), task)

    def v2_runner_on_ok(self, result: Any) -> None:
        self._events.ran(*_unpack(result))

    def v2_runner_item_on_ok(self, result: Any) -> None:
        self._events.ran(*_unpack(result))

    def v2_runner_item_on_failed(self, result: Any) -> None:
        self._events.ran(*_unpack(result))

    def v2_runner_on_failed(self, result: Any, ignore_errors: bool = False) -> None:
        key, task, values = _unpack(result)
        if not ignore_errors:
            self._events.failed(key)
        self._events.ran(key, task, values)

    def v2_runner_on_skipped(self, result: Any) -> None:
        key, task, values = _unpack(result)
        if task.loop is None:
            self._events.skipped(key, task, values)

    def v2_runner_item_on_skipped(self, result: Any) -> None:
        self._events.skipped(*_unpack(result))

    def v2_runner_on_unreachable(self, result: Any) -> None:
        self._events.unreachable(_unpack(result)[0])

    def v2_playbook_on_stats(self, stats: Any) -> None:
        self._report(stats)

    def _report_if_cut_short(self, controller: int) -> None:
        """Report what was done before Ctrl-C or a fatal error, after which Ansible sends no statistics."""
        if self._unreported and os.getpid() == controller:
            try:
                self._report(None)
            except OSError as error:
                self._display.warning(f"The summary cannot be shown: {error}")

    def _report(self, stats: Optional[Any]) -> None:
        """Show the summary, and write it to the file that `kubeplay plan` has named."""
        self._unreported = False
        report = self._events.report(stats, is_plan=bool(self._report_path))
        if self._report_path:
            with open(self._report_path, "w") as output:
                json.dump(report, output)
        title = "PLAN" if summary_records.is_check_run() else "CLUSTER CHANGES"
        text = "\n".join([f"{title} ".ljust(79, "*"), *summary_text.lines(report)])
        self._display.display(text, stderr=constants.DEFAULT_STDOUT_CALLBACK.rpartition(".")[2] not in TEXT_CALLBACKS)


def _unpack(result: Any) -> Tuple[Key, Any, Dict[str, Any]]:
    """Return a result's key, task and values. They have public names from ansible-core 2.19."""
    prefix = "" if hasattr(result, "task") else "_"
    host, task, values = (getattr(result, prefix + name) for name in ("host", "task", "result"))
    return (task._uuid, host.get_name()), task, values
