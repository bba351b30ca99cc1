"""Builds the binary from the source that a collection from a git URL holds."""

import fcntl
import json
import os
import shutil
import subprocess
import tempfile
import time
from typing import IO, Optional

from ansible.utils.display import Display

from .collection import BUILD_ID, COLLECTION, VERSION
from .engine_start import is_private
from .errors import EngineError

BUILD_SECONDS = 1800


def find_or_build(inside: str, platform: str) -> Optional[str]:
    """Return a binary that was built earlier or is built now, or None if that needs Go and there is none.

    inside is its path in the collection. If that can't be written, the user's cache directory is used.
    """
    plugins = os.path.join(COLLECTION, "plugins")
    directory = os.path.dirname(inside)
    if os.access(directory if os.path.exists(directory) else plugins, os.W_OK):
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
    """Return this user's directory for the binaries that are built from this source."""
    top = os.environ.get("XDG_CACHE_HOME", "")
    top = os.path.join(top if os.path.isabs(top) else os.path.expanduser("~/.cache"), "kubeplay")
    if not is_private(top):
        raise EngineError(f"{top} is not a private directory of this user, so it cannot hold kubeplay's binary.")
    return os.path.join(top, f"{VERSION}-{BUILD_ID}")


def _acquire(lock: IO[str], deadline: float) -> None:
    """Take an exclusive lock on a file, or raise TimeoutError at the deadline."""
    while True:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return
        except BlockingIOError:
            if time.monotonic() > deadline:
                raise TimeoutError(f"another build has held {lock.name} for {BUILD_SECONDS} seconds") from None
            time.sleep(0.2)


def _build(go: str, platform: str, target: str, deadline: float) -> None:
    """Run `go build` for a platform, and rename the finished binary to target."""
    system, processor = platform.split("-", 1)
    settings = {"GOOS": system, "GOARCH": processor, "CGO_ENABLED": "0", "GOWORK": "off"}
    # The output goes to a file, since a pipe would stay open in the compilers of a go that was stopped.
    with tempfile.TemporaryDirectory(prefix=".build-", dir=os.path.dirname(target)) as work:
        staged = os.path.join(work, "kubeplay")
        linker_flags = f"-ldflags=-s -w -X kubeplay.sourceID={BUILD_ID}"
        flags = ["-trimpath", "-buildvcs=false", linker_flags, "-overlay", _overlay(work), "-o", staged]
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
                output = log.read()[-2000:].decode(errors="replace").strip()
                raise ChildProcessError(f"go ended with status {status}: {output}")
        os.rename(staged, target)


def _overlay(work: str) -> str:
    """Write a Go overlay with the galaxy.yml that the binary embeds, which ansible-galaxy does not install."""
    galaxy = os.path.join(COLLECTION, "galaxy.yml")
    stand_in = os.path.join(work, "galaxy.yml")
    overlay = os.path.join(work, "overlay.json")
    with open(stand_in, "w") as file:
        file.write(f"namespace: kubeplay\nname: core\nversion: {VERSION}\nreadme: README.md\nauthors: []\n")
    with open(overlay, "w") as file:
        json.dump({"Replace": {} if os.path.exists(galaxy) else {galaxy: stand_in}}, file)
    return overlay
