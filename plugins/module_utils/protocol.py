"""The client's side of the engine's protocol: a greeting, the request, any lines to show, the result."""

import json
from typing import Any, Callable, Dict, Iterable, Optional

MAX_STDERR = 4000

Show = Callable[[Dict[str, str]], None]


class VersionError(Exception):
    """The binary is of another build than the collection. Its version and build ID are the error's text."""


def exchange(lines: Iterable[Any], version: str, send: Callable[[], object], show: Show) -> Optional[Dict[str, Any]]:
    """Read the engine's lines, and return the result, or None if it exited first. send is called after its greeting."""
    try:
        for line in lines:
            event = json.loads(line)
            if "result" in event:
                return dict(event["result"])
            if "version" not in event:
                show(event)
            elif event["version"] == version:
                send()
            else:
                raise VersionError(event["version"])
    except (ConnectionError, ValueError):
        pass
    return None


def failure(message: str) -> Dict[str, Any]:
    """Return the result of a task that failed and changed nothing."""
    return {"changed": False, "failed": True, "msg": message}


def with_hint(result: Dict[str, Any]) -> str:
    """Return a failure as one text, for a plugin that can only raise."""
    return str(result["msg"] + (" (" + result["hint"].rstrip(".") + ")" if "hint" in result else ""))


def crash_message(stderr: str) -> str:
    """Return the message of a task whose engine exited."""
    return (
        "The kubeplay engine ended during this task, which may be partly done. It may have been killed, "
        "or have run out of memory. Run the task again: that starts a new engine." + quote_stderr(stderr)
    )


def quote_stderr(stderr: str) -> str:
    """Return the engine's standard error as the end of a message, or "" if it is empty."""
    if not stderr.strip():
        return ""
    return f" Its stderr:\n{stderr[:MAX_STDERR].strip()}"
