"""Finds the binary that belongs to this collection: its own, one on the PATH, or one built from its source."""

import os
import shutil
import subprocess

from .collection import COLLECTION, VERSION
from .errors import EngineError

VERSION_SECONDS = 30
PLATFORMS = ("linux-amd64", "linux-arm64", "darwin-amd64", "darwin-arm64")


def find_binary(system: str = "", machine: str = "") -> str:
    """Return the controller's path of the binary for this `uname -s` and `uname -m`, by default its own."""
    here = os.uname()
    platform = _platform(system or here.sysname, machine or here.machine)
    local = platform == _platform(here.sysname, here.machine)
    # These words came from a remote host, and they go into a path.
    if not local and platform not in PLATFORMS:
        raise EngineError(
            f"kubeplay has no build for {platform!r}, only for {', '.join(PLATFORMS)}. "
            "Run the task elsewhere, as with 'delegate_to: localhost'."
        )
    inside = os.path.join(COLLECTION, "plugins", "bin", f"kubeplay-{platform}")
    if os.path.exists(inside):
        return inside

    missing = [f"The collection has no binary at {inside}."]
    if local:
        found = shutil.which("kubeplay")
        version = found and _version(found)
        if found and version == VERSION:
            return os.path.realpath(found)
        missing.append(
            f"The collection is {VERSION}, but {found} is {version or 'of no known version'}."
            if found
            else "There is no kubeplay on the PATH."
        )
    remedy = (
        f"Copy kubeplay-{platform} of version {VERSION} to that path, and make it executable. "
        f"'make dist PLATFORMS={platform}' builds it."
    )
    if not os.path.exists(os.path.join(COLLECTION, "go.mod")):
        raise EngineError(" ".join([*missing, remedy]))
    # The import is late because every worker compiles what it imports, and few collections hold Go source.
    from . import go_build  # noqa: PLC0415

    try:
        built = go_build.find_or_build(inside, platform)
    except OSError as error:
        raise EngineError(f"kubeplay could not be built: {error}. {remedy}") from None
    if not built:
        raise EngineError(
            " ".join([*missing, "There is no go on the PATH to build one with.", remedy, "Or install Go."])
        )
    return built


def _platform(system: str, machine: str) -> str:
    """Return Go's name for a platform that `uname` describes, such as linux-amd64."""
    return system.lower() + "-" + {"x86_64": "amd64", "aarch64": "arm64"}.get(machine, machine)


def _version(path: str) -> str:
    """Return the version that a binary prints, or "" if it does not run."""
    try:
        output = subprocess.check_output(
            [path, "version"], stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL, timeout=VERSION_SECONDS
        )
    except (OSError, subprocess.SubprocessError):
        return ""
    return output[:40].decode(errors="replace").strip()
