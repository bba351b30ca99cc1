"""The errors that the action turns into a failed task."""

from typing import Any, Dict

from ansible.errors import AnsibleError


class InputError(Exception):
    """The task's arguments are wrong. The remedy goes into `hint`, since playbooks compare the whole of `msg`."""

    def __init__(self, message: str, hint: str) -> None:
        super().__init__(message)
        self.result = {"changed": False, "failed": True, "msg": message, "hint": hint}


class HostError(Exception):
    """A module that prepares the host failed. Its result becomes the task's."""

    def __init__(self, result: Dict[str, Any]) -> None:
        super().__init__(result.get("msg"))
        self.result = result


class EngineError(AnsibleError):
    """The engine could not be reached, or exited before it sent a result."""


class NoEngineError(EngineError):
    """No engine was reached, and so nothing was done."""
