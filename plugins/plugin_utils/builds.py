"""Knows the hash of each platform's program, and packs it for an upload. One fork does that for the whole run."""

import contextlib
import gzip
import hashlib
import os
import shutil
from typing import Any, Dict, List

from ..module_utils import placement
from . import notes
from .program import EngineError, program

CHUNK = 1 << 20


def known() -> Dict[str, List[Any]]:
    """Return hashes and sizes by `uname -sm`. Most hosts are like the controller, so its build comes first."""
    if not _recorded():
        with contextlib.suppress(EngineError):
            learn(placement.platform())
    return _recorded()


def learn(platform: str) -> None:
    with notes.locked("builds"):
        builds = _recorded()
        if platform in builds:
            return
        digest = hashlib.sha256()
        with open(path_of(platform), "rb") as source:
            for chunk in iter(lambda: source.read(CHUNK), b""):
                digest.update(chunk)
            builds[platform] = [digest.hexdigest(), source.tell()]
        notes.write("builds", builds)


def path_of(platform: str) -> str:
    system, _, machine = platform.partition(" ")
    return program(system, machine)


def packed(platform: str) -> str:
    """Return the path of the compressed program."""
    path = notes.path_of(platform + ".gz")
    with notes.locked(platform):
        if not os.path.exists(path):
            with open(path_of(platform), "rb") as source, gzip.open(path + ".new", "wb", compresslevel=1) as target:
                shutil.copyfileobj(source, target, CHUNK)
            os.rename(path + ".new", path)
    return path


def _recorded() -> Dict[str, List[Any]]:
    return dict(notes.read("builds") or {})
