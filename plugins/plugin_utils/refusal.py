"""Keeps the way out apart from a message that playbooks compare whole."""

from typing import Any, Dict


class RefusalError(Exception):
    """The task's input is at fault."""

    def __init__(self, message: str, hint: str) -> None:
        super().__init__(message)
        self.result = {"changed": False, "failed": True, "msg": message, "hint": hint}


def with_hint(result: Dict[str, Any]) -> str:
    """Return a failure as one text, for a plugin that can only raise."""
    return str(result["msg"] + (" (" + result["hint"].rstrip(".") + ")" if "hint" in result else ""))
