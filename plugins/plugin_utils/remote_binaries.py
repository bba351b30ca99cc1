"""Hashes each platform's binary, and compresses it for an upload. One fork does that for the whole run."""

import contextlib
import gzip
import hashlib
import os
import shutil
from typing import Any, Dict, List

from ..module_utils import binary_store
from . import run_cache
from .binary import find_binary
from .errors import EngineError

CHUNK = 1 << 20


def known() -> Dict[str, List[Any]]:
    """Return each hashed binary's hash and size, by `uname -sm`. The controller's is hashed first, as the likeliest."""
    if not _recorded():
        with contextlib.suppress(EngineError):
            add(binary_store.platform())
    return _recorded()


def add(platform: str) -> None:
    """Hash the binary for a platform, unless another fork has."""
    with run_cache.locked("builds"):
        builds = _recorded()
        if platform in builds:
            return
        digest = hashlib.sha256()
        with open(path_of(platform), "rb") as source:
            for chunk in iter(lambda: source.read(CHUNK), b""):
                digest.update(chunk)
            builds[platform] = [digest.hexdigest(), source.tell()]
        run_cache.write("builds", builds)


def path_of(platform: str) -> str:
    """Return the controller's path of the binary for a platform, as `uname -sm` prints it."""
    system, _, machine = platform.partition(" ")
    return find_binary(system, machine)


def compressed(platform: str) -> str:
    """Return the path of the compressed binary."""
    path = run_cache.path_of(platform + ".gz")
    with run_cache.locked(platform):
        if not os.path.exists(path):
            with open(path_of(platform), "rb") as source, gzip.open(path + ".new", "wb", compresslevel=1) as target:
                shutil.copyfileobj(source, target, CHUNK)
            os.rename(path + ".new", path)
    return path


def _recorded() -> Dict[str, List[Any]]:
    return dict(run_cache.read("builds") or {})
