"""Provides the program that belongs to this collection: its own, one on the PATH, or one built from its source."""

import fcntl
import hashlib
import json
import os
import shutil
import stat
import subprocess
import tempfile
import time
from typing import IO, Optional

from ansible.errors import AnsibleError
from ansible.utils.display import Display

VERSION = "0.1.0"
VERSION_SECONDS = 30
BUILD_SECONDS = 1800
COLLECTION = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
PLATFORMS = ("linux-amd64", "linux-arm64", "darwin-amd64", "darwin-arm64")


class EngineError(AnsibleError):
    """The engine could not be reached, or left before it answered."""


def program(system: str = "", machine: str = "") -> str:
    """Return the controller's path of the program for this `uname -s` and `uname -m`, by default its own."""
    here = os.uname()
    platform = _platform(system or here.sysname, machine or here.machine)
    local = platform == _platform(here.sysname, here.machine)
    # A remote host chose these words, and they go into a path.
    if not local and platform not in PLATFORMS:
        raise EngineError(
            f"kubeplay has no build for {platform!r}, only for {', '.join(PLATFORMS)}. "
            "Run the task elsewhere, as with 'delegate_to: localhost'."
        )
    inside = os.path.join(COLLECTION, "plugins", "bin", f"kubeplay-{platform}")
    if os.path.exists(inside):
        return inside

    lacks = [f"The collection has no program at {inside}."]
    if local:
        found = shutil.which("kubeplay")
        version = found and _version(found)
        if found and version == VERSION:
            return os.path.realpath(found)
        lacks.append(
            f"The collection is {VERSION}, but {found} is {version or 'of no known version'}."
            if found
            else "There is no kubeplay on the PATH."
        )
    remedy = (
        f"Copy kubeplay-{platform} of version {VERSION} to that path, and make it executable. "
        f"'make dist PLATFORMS={platform}' builds it."
    )
    if not os.path.exists(os.path.join(COLLECTION, "go.mod")):
        raise EngineError(" ".join([*lacks, remedy]))
    try:
        built = _built(inside, platform)
    except OSError as error:
        raise EngineError(f"kubeplay could not be built: {error}. {remedy}") from None
    if not built:
        raise EngineError(" ".join([*lacks, "There is no go on the PATH to build one with.", remedy, "Or install Go."]))
    return built


def require_private(path: str, content: str) -> None:
    """Create the folder if need be, and refuse one that another user could enter."""
    os.makedirs(path, 0o700, exist_ok=True)
    found = os.lstat(path)
    if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.geteuid() or found.st_mode & 0o077:
        raise EngineError(f"{path} is not a private folder of this user, so it cannot hold kubeplay's {content}.")


def _platform(system: str, machine: str) -> str:
    return system.lower() + "-" + {"x86_64": "amd64", "aarch64": "arm64"}.get(machine, machine)


def _version(path: str) -> str:
    try:
        said = subprocess.check_output(
            [path, "version"], stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL, timeout=VERSION_SECONDS
        )
    except (OSError, subprocess.SubprocessError):
        return ""
    return said[:40].decode(errors="replace").strip()


def _built(inside: str, platform: str) -> Optional[str]:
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
    require_private(top, "program")
    digest = hashlib.sha256(os.fsencode(COLLECTION))
    # ansible-galaxy lists each file's checksum there, which tells two commits of one version apart.
    listing = os.path.join(COLLECTION, "FILES.json")
    if os.path.exists(listing):
        with open(listing, "rb") as file:
            digest.update(file.read())
    return os.path.join(top, f"{VERSION}-{digest.hexdigest()[:16]}")


def _acquire(lock: IO[str], deadline: float) -> None:
    while time.monotonic() < deadline:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return
        except BlockingIOError:
            time.sleep(0.2)
    raise TimeoutError(f"another build has held {lock.name} for {BUILD_SECONDS} seconds")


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
