"""Knows the hash of each platform's program, which one fork works out for the whole run."""

import contextlib
import fcntl
import hashlib
import json
import os
from typing import Any, Dict, Iterator, List

from ansible import constants

from .program import EngineError, program

CHUNK = 1 << 20


def known() -> Dict[str, List[Any]]:
    """Return hashes and sizes by `uname -sm`. Most hosts are like the controller, so its build comes first."""
    if not os.path.exists(_record()):
        here = os.uname()
        with contextlib.suppress(EngineError):
            learn(f"{here.sysname} {here.machine}")
    return _recorded()


def learn(platform: str) -> None:
    with exclusively("builds"):
        builds = _recorded()
        if platform in builds:
            return
        digest = hashlib.sha256()
        with open(path_of(platform), "rb") as source:
            for chunk in iter(lambda: source.read(CHUNK), b""):
                digest.update(chunk)
            builds[platform] = [digest.hexdigest(), source.tell()]
        with open(_record() + ".new", "w") as record:
            json.dump(builds, record)
        os.rename(record.name, _record())


def path_of(platform: str) -> str:
    system, _, machine = platform.partition(" ")
    return program(system, machine)


@contextlib.contextmanager
def exclusively(matter: str) -> Iterator[None]:
    """Keep this run's other forks out of the same matter."""
    name = f"kubeplay-{hashlib.sha256(matter.encode()).hexdigest()[:16]}.lock"
    with open(os.path.join(constants.DEFAULT_LOCAL_TMP, name), "w") as lock:
        # Unlike flock's, this lock is not inherited by an ssh that stays in the background.
        fcntl.lockf(lock, fcntl.LOCK_EX)
        yield


def _record() -> str:
    return os.path.join(constants.DEFAULT_LOCAL_TMP, "kubeplay-builds.json")


def _recorded() -> Dict[str, List[Any]]:
    try:
        with open(_record()) as record:
            return dict(json.load(record))
    except FileNotFoundError:
        return {}
