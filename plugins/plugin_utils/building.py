"""Builds the program from the source that a collection from a git URL holds."""

import fcntl
import hashlib
import json
import os
import shutil
import subprocess
import tempfile
import time
from typing import IO, Optional

from ansible.utils.display import Display

from .program import COLLECTION, VERSION, EngineError
from .starting import is_private

BUILD_SECONDS = 1800


def built(inside: str, platform: str) -> Optional[str]:
    """Return a program that was built earlier or is built now, or None if that needs Go and there is none."""
    plugins = os.path.join(COLLECTION, "plugins")
    folder = os.path.dirname(inside)
    if os.access(folder if os.path.exists(folder) else plugins, os.W_OK):
        target = inside
    else:
        target = os.path.join(_cache(), os.path.basename(inside))
    if os.path.exists(target):
        return target
    go = shutil.which("go")
    if not go:
        return None
    deadline = time.monotonic() + BUILD_SECONDS
    os.makedirs(os.path.dirname(target), exist_ok=True)
    with open(os.path.join(os.path.dirname(target), ".lock"), "w") as lock:
        _acquire(lock, deadline)
        if not os.path.exists(target):
            Display().warning(f"Building kubeplay {VERSION} with Go, once, into {target}. That can take minutes.")
            _build(os.path.abspath(go), platform, target, deadline)
    return target


def _cache() -> str:
    """Return this user's folder for the programs of this very source."""
    top = os.environ.get("XDG_CACHE_HOME", "")
    top = os.path.join(top if os.path.isabs(top) else os.path.expanduser("~/.cache"), "kubeplay")
    if not is_private(top):
        raise EngineError(f"{top} is not a private folder of this user, so it cannot hold kubeplay's program.")
    digest = hashlib.sha256(os.fsencode(COLLECTION))
    # ansible-galaxy lists each file's checksum there, which tells two commits of one version apart.
    listing = os.path.join(COLLECTION, "FILES.json")
    if os.path.exists(listing):
        with open(listing, "rb") as file:
            digest.update(file.read())
    return os.path.join(top, f"{VERSION}-{digest.hexdigest()[:16]}")


def _acquire(lock: IO[str], deadline: float) -> None:
    while True:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return
        except BlockingIOError:
            if time.monotonic() > deadline:
                raise TimeoutError(f"another build has held {lock.name} for {BUILD_SECONDS} seconds") from None
            time.sleep(0.2)


def _build(go: str, platform: str, target: str, deadline: float) -> None:
    system, processor = platform.split("-", 1)
    settings = {"GOOS": system, "GOARCH": processor, "CGO_ENABLED": "0", "GOWORK": "off"}
    # The output goes to a file, since a pipe would stay open in the compilers of a go that was stopped.
    with tempfile.TemporaryDirectory(prefix=".build-", dir=os.path.dirname(target)) as work:
        staged = os.path.join(work, "kubeplay")
        flags = ["-buildvcs=false", "-ldflags=-s -w", "-overlay", _overlay(work), "-o", staged]
        with tempfile.TemporaryFile(dir=work) as log:
            try:
                status = subprocess.call(
                    [go, "build", *flags, "./cmd/kubeplay"],
                    cwd=COLLECTION,
                    env={**os.environ, **settings, "PWD": COLLECTION},
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    timeout=deadline - time.monotonic(),
                )
            except subprocess.TimeoutExpired:
                raise TimeoutError(f"go did not finish within {BUILD_SECONDS} seconds") from None
            if status:
                log.seek(0)
                said = log.read()[-2000:].decode(errors="replace").strip()
                raise ChildProcessError(f"go ended with status {status}: {said}")
        os.rename(staged, target)


def _overlay(work: str) -> str:
    """Give Go the galaxy.yml that the program embeds, since ansible-galaxy does not install that file."""
    galaxy, stand_in, overlay = os.path.join(COLLECTION, "galaxy.yml"), work + "/galaxy.yml", work + "/overlay.json"
    with open(stand_in, "w") as file:
        file.write(f"namespace: kubeplay\nname: core\nversion: {VERSION}\nreadme: README.md\nauthors: []\n")
    with open(overlay, "w") as file:
        json.dump({"Replace": {} if os.path.exists(galaxy) else {galaxy: stand_in}}, file)
    return overlay
