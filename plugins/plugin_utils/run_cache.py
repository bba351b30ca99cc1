"""A key-value store and locks that a run's forks share, in Ansible's temporary directory for the run."""

import contextlib
import fcntl
import hashlib
import json
import os
from typing import Any, Iterator

from ansible import constants


def digest(*values: Any) -> str:
    """Return a hash of the values that is unique to this run."""
    text = json.dumps([constants.DEFAULT_LOCAL_TMP, *values], sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:24]


def path_of(key: str) -> str:
    return os.path.join(constants.DEFAULT_LOCAL_TMP, "kubeplay-" + digest(key))


def read(key: str) -> Any:
    """Return a key's value, or None if it has none."""
    try:
        with open(path_of(key)) as entry:
            return json.load(entry)
    except FileNotFoundError:
        return None


def write(key: str, value: Any) -> None:
    """Set a key's value atomically."""
    with open(f"{path_of(key)}.{os.getpid()}", "w") as entry:
        json.dump(value, entry)
    os.rename(entry.name, path_of(key))


@contextlib.contextmanager
def locked(key: str, shared: bool = False) -> Iterator[None]:
    """Hold a key's lock among this run's forks. Several may hold a shared lock at once."""
    with open(path_of(key) + ".lock", "w+") as lock:
        # Unlike flock's, this lock is not inherited by an ssh that stays in the background.
        fcntl.lockf(lock, fcntl.LOCK_SH if shared else fcntl.LOCK_EX)
        yield
