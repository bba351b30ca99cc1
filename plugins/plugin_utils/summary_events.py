"""Collects what only a callback sees: the names of tasks, failures, and the tasks of other collections' modules."""

import re
from typing import Any, Dict, List, Optional, Set, Tuple

from ansible import context

from . import predictions, summary_records, summary_report
from .summary_report import Row

# A task's UUID, and the name of its host.
Key = Tuple[str, str]

COMMANDS = ("command", "shell", "script", "raw", "expect", "uri", "win_command", "win_shell")
CHECK_MODE = re.compile(r"check.?mode", re.IGNORECASE)
NOT_RUN = "Check mode does not run {}."
MAYBE_NOT_RUN = "Check mode does not run {}. no_log hides whether the task's condition held."
JOB_NOT_SEEN = "It ran in the background, and no task showed its result."


class Events:
    """The events of one run. A result's `values` are what a callback gets, so they may be censored."""

    def __init__(self, keep_diffs: bool) -> None:
        self._keep_diffs = keep_diffs
        self._banners: Dict[str, str] = {}
        self._names: Dict[Key, str] = {}
        self._not_run: Dict[Key, str] = {}
        self._changed: Set[Key] = set()
        self._jobs: Dict[str, Row] = {}
        self._failed: List[Key] = []
        self._unreachable: Dict[str, Key] = {}
        self._plays_without_hosts: List[str] = []
        self._lacks_inventory = False
        self._ran_a_task = False

    def banner(self, task: Any) -> None:
        """Note a task's name as Ansible prints it. The worker's may be rendered with a loop's item that is secret."""
        self._banners[task._uuid] = task.get_name()

    def started(self, key: Key, task: Any) -> None:
        self._names[key] = self._banners.get(task._uuid) or task.get_name()
        if _module(task) != "gather_facts":
            self._ran_a_task = True

    def ran(self, key: Key, task: Any, values: Row) -> None:
        """Note the result of a task or an item that was not skipped."""
        job = values.get("ansible_job_id")
        # async_status also says "finished" of a job that it can't find.
        if isinstance(job, str) and values.get("finished") and values.get("msg") != "could not find job":
            self._jobs[job] = {name: values.get(name) for name in ("changes", "unknown")}
        if not summary_records.is_check_run():
            return
        # With `creates` or `removes`, a command that would run is not skipped.
        would_run = values.get("changed") or CHECK_MODE.search(str(values.get("msg")))
        if _module(task) in COMMANDS and task.check_mode is not False and would_run:
            self._note_not_run(key, task, NOT_RUN)
        elif values.get("changed") and not predictions.only_previews(task):
            self._changed.add(key)

    def skipped(self, key: Key, task: Any, values: Row) -> None:
        """Note a task or an item if it was check mode that skipped it, and not `when` or `creates`."""
        if not summary_records.is_check_run() or "skip_reason" in values or "skipped_reason" in values:
            return
        if "censored" not in values:
            # `raw` gives no message.
            if CHECK_MODE.search(str(values.get("msg") or "check mode")):
                self._note_not_run(key, task, NOT_RUN)
        elif not task.when and _module(task) != "debug":
            self._note_not_run(key, task, NOT_RUN)
        elif _module(task) in COMMANDS:
            self._note_not_run(key, task, MAYBE_NOT_RUN)

    def failed(self, key: Key) -> None:
        self._failed.append(key)

    def unreachable(self, key: Key) -> None:
        self._unreachable.setdefault(key[1], key)

    def no_hosts(self, play: str, has_inventory: bool) -> None:
        """Note a play that matched no hosts. With an inventory, its group may be an optional one."""
        self._plays_without_hosts.append(f"The play '{play}' matched no hosts.")
        self._lacks_inventory = self._lacks_inventory or not has_inventory

    def report(self, stats: Optional[Any], is_plan: bool) -> Dict[str, Any]:
        """Return the summary. stats is None if the run was cut short."""
        entries = [self._complete(entry) for entry in summary_records.read()]
        listed = {_key(entry) for entry in entries if entry["changes"] or entry["hidden"] or entry["unknown"]}
        not_run = [self._note(key, reason) for key, reason in self._not_run.items() if key not in listed]
        if is_plan and self._ran_a_task and not self._lacks_inventory and not context.CLIARGS.get("subset"):
            not_run += [{"host": "", "task": "", "reason": note} for note in self._plays_without_hosts]
        tolerated = sum(stats.ignored.values()) + sum(stats.rescued.values()) if stats else 0
        return {
            "changes": summary_report.changes(entries),
            "hidden": summary_report.hidden(entries),
            "unknown": summary_report.unknown(entries) + not_run,
            "failures": self._task_failures(entries, stats) + self._run_failures(stats, is_plan),
            "other_changes": len(self._changed - listed - set(self._not_run)),
            "ignored_failures": tolerated if summary_records.is_check_run() else 0,
        }

    def _note_not_run(self, key: Key, task: Any, reason: str) -> None:
        if task.check_mode is not False and not predictions.only_previews(task):
            self._not_run[key] = reason.format(_module(task))

    def _note(self, key: Key, reason: str) -> Row:
        return {"host": key[1], "task": self._names.get(key, ""), "reason": reason}

    def _complete(self, entry: Row) -> Row:
        """Return a recorded entry with its task's name, and with the result of its async job."""
        entry = {**entry, "task": self._names.get(_key(entry), "")}
        if entry["job"] in self._jobs:
            entry.update(summary_records.effects(self._jobs[entry["job"]], entry["no_log"], self._keep_diffs))
        elif entry["job"]:
            entry["unknown"] = [JOB_NOT_SEEN]
        return entry

    def _task_failures(self, entries: List[Row], stats: Optional[Any]) -> List[Row]:
        """Return the failures that were not rescued, and the unreachable hosts, even if the play ignored those.

        Only our own modules' messages are quoted, since those are masked.
        """
        errors = {_key(entry): entry["error"] for entry in entries if entry["error"]}
        failed = self._failed
        if stats:
            # Ansible reports a rescued failure like any other, but does not count it.
            failed = []
            for host, count in sorted(stats.failures.items()):
                failed += [key for key in self._failed if key[1] == host][-count:] if count else []
        notes = [self._note(key, errors.get(key, "The task failed. Ansible's output says why.")) for key in failed]
        return notes + [
            self._note(key, errors.get(key, "The host is unreachable.")) for key in self._unreachable.values()
        ]

    def _run_failures(self, stats: Optional[Any], is_plan: bool) -> List[Row]:
        """Return the reasons why the run as a whole is incomplete. A plan that looked at nothing must not pass."""
        reasons = []
        if not stats:
            reasons.append("The run was cut short. Ansible's output says why.")
        elif is_plan and self._plays_without_hosts and (self._lacks_inventory or not self._ran_a_task):
            reasons += [f"{note} Check the inventory." for note in self._plays_without_hosts]
        elif is_plan and not (self._ran_a_task or self._failed or self._unreachable):
            reasons.append("No task ran. Check the playbook, --tags and --start-at-task.")
        return [{"host": "", "task": "", "reason": reason} for reason in reasons]


def _key(entry: Row) -> Key:
    return entry["uuid"], entry["host"]


def _module(task: Any) -> str:
    """Return the name of a task's module, without its collection."""
    return str(task.action).rpartition(".")[2]
