"""Finds the binary that belongs to this collection: its own, pip's, one on the PATH, or one built from its source."""

import os
import shutil
import subprocess
from typing import List, Optional

from ..module_utils.binary_store import build_of
from .collection import BUILD, COLLECTION, VERSION
from .errors import EngineError
from .wheel import warn_if_shadowing, wheel_binaries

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
        warn_if_shadowing(inside)
        return inside

    missing = [f"The collection has no binary at {inside}."]
    remedy = (
        f"Copy the file kubeplay-{platform} of {BUILD} to that path, and make it executable. "
        f"In the same source, 'make dist PLATFORMS={platform}' builds it."
    )
    if local:
        installed = _find_installed(missing)
        if installed:
            return installed
        # Without the flag, pip would keep another build of this version.
        command = f"pip install ./kubeplay-{VERSION}-*.whl --force-reinstall"
        remedy = f"Install the wheel of {BUILD} next to Ansible: '{command}'. Or: {remedy}"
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


def _find_installed(causes: List[str]) -> Optional[str]:
    """Return a binary of this build from a wheel or the PATH. If there is none, add the reasons to causes."""
    candidates = [path for path in (*wheel_binaries(), shutil.which("kubeplay")) if path and os.path.isfile(path)]
    if not candidates:
        causes.append("pip has not installed one for Ansible's Python, and there is no kubeplay on the PATH.")
    for path in dict.fromkeys(os.path.realpath(path) for path in candidates):
        try:
            build = build_of(path)
        except (OSError, subprocess.SubprocessError) as error:
            causes.append(f"{path} does not run: {error}.")
            continue
        if build == BUILD:
            return path
        causes.append(f"The collection is {BUILD}, but {path} is {build or 'of no known version'}.")
    return None


def _platform(system: str, machine: str) -> str:
    """Return Go's name for a platform that `uname` describes, such as linux-amd64."""
    return system.lower() + "-" + {"x86_64": "amd64", "aarch64": "arm64"}.get(machine, machine)
