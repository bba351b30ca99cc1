"""Decides whether a task's diff may be YAML text. Ansible prints a diff of mappings as JSON."""

from typing import Any

from ansible import constants

DEFAULT_CALLBACK_NAMES = ("default", "ansible.builtin.default", "ansible.legacy.default")


def is_only_printed(task: Any) -> bool:
    """Return whether nothing reads the task's diff as data: no variable, no condition and no other stdout callback."""
    is_read = task.register or task.changed_when or task.failed_when or task.until
    return not is_read and constants.DEFAULT_STDOUT_CALLBACK in DEFAULT_CALLBACK_NAMES
