"""Lets a run's forks share what they have learnt, in Ansible's temporary folder for the run."""

import contextlib
import fcntl
import hashlib
import json
import os
from typing import Any, Iterator

from ansible import constants


def digest(*matters: Any) -> str:
    """Return a name that no other run gives to the same matters."""
    text = json.dumps([constants.DEFAULT_LOCAL_TMP, *matters], sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:24]


def path_of(matter: str) -> str:
    return os.path.join(constants.DEFAULT_LOCAL_TMP, "kubeplay-" + digest(matter))


def read(matter: str) -> Any:
    """Return None if nothing was noted."""
    try:
        with open(path_of(matter)) as note:
            return json.load(note)
    except FileNotFoundError:
        return None


def write(matter: str, value: Any) -> None:
    with open(f"{path_of(matter)}.{os.getpid()}", "w") as note:
        json.dump(value, note)
    os.rename(note.name, path_of(matter))


@contextlib.contextmanager
def locked(matter: str, shared: bool = False) -> Iterator[None]:
    """Keep this run's other forks out of the same matter. Those with a shared lock may be in it together."""
    with open(path_of(matter) + ".lock", "w+") as lock:
        # Unlike flock's, this lock is not inherited by an ssh that stays in the background.
        fcntl.lockf(lock, fcntl.LOCK_SH if shared else fcntl.LOCK_EX)
        yield
