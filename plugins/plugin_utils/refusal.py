"""Keeps the way out apart from a message that playbooks compare whole."""


class RefusalError(Exception):
    """The task's input is at fault."""

    def __init__(self, message: str, hint: str) -> None:
        super().__init__(message)
        self.result = {"changed": False, "failed": True, "msg": message, "hint": hint}
