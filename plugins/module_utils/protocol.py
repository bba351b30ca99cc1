"""The client's side of the engine's protocol: a greeting, the request, any lines to show, the result."""

import json
from typing import Any, Callable, Dict, Iterable, Optional

LAST_WORDS = 4000

Show = Callable[[Dict[str, str]], None]


class VersionError(Exception):
    """The program is of another version than the collection. That version is the error's text."""


def exchange(answers: Iterable[Any], version: str, send: Callable[[], object], show: Show) -> Optional[Dict[str, Any]]:
    """Return the result, or None if the engine left first. Until it has greeted, send is not called."""
    try:
        for answer in answers:
            event = json.loads(answer)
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
    return {"changed": False, "failed": True, "msg": message}


def with_hint(result: Dict[str, Any]) -> str:
    """Return a failure as one text, for a plugin that can only raise."""
    return str(result["msg"] + (" (" + result["hint"].rstrip(".") + ")" if "hint" in result else ""))


def ended(last_words: str) -> str:
    """Return the message of a task whose engine left."""
    return (
        "The kubeplay engine ended during this task, which may be partly done. It may have been killed, "
        "or have run out of memory. Run the task again: that starts a new engine." + quoted(last_words)
    )


def quoted(last_words: str) -> str:
    return last_words.strip() and f" Its last words:\n{last_words[:LAST_WORDS].strip()}"
