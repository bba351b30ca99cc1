"""Builds the binary. The same source and the same version of Go always give the same bytes.

`make build` runs this file from the source's directory, with the path of the binary as its argument.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Dict

from plugins.plugin_utils.build_id import ID_LENGTH, SOURCE_DIRECTORIES, source_id

# No C library is linked in, and every processor of an architecture can run the result.
GO_SETTINGS = {"CGO_ENABLED": "0", "GOAMD64": "v1", "GOARM64": "v8.0", "GOWORK": "off"}
MAIN_PACKAGE = "./cmd/kubeplay"


def go(root: Path, *arguments: str) -> str:
    """Run the go command in the source's directory, and return its output. GOOS and GOARCH choose the platform."""
    if not shutil.which("go"):
        raise SystemExit(
            "Building kubeplay from source needs Go, and there is no go on the PATH. Install Go, or install a wheel."
        )
    return run(root, {**os.environ, **GO_SETTINGS}, "go", *arguments)


def run(root: Path, environment: Dict[str, str], *command: str) -> str:
    """Run a command and return its output. If it fails, its own message has been printed, and the build ends."""
    process = subprocess.run(command, cwd=root, env=environment, stdout=subprocess.PIPE, encoding="utf-8", check=False)
    if process.returncode:
        raise SystemExit(f"'{command[0]} {command[1]}' ended with status {process.returncode}.")
    return process.stdout


def target_platform(root: Path) -> str:
    """Return the platform that Go builds for, such as linux-amd64."""
    return "-".join(go(root, "env", "GOOS", "GOARCH").split())


def find_commit(root: Path) -> str:
    """Return the source's commit, with -modified if it has further changes, or "unknown" if it is no git checkout."""
    if not (root / ".git").exists() or not shutil.which("git"):
        return "unknown"
    commit = run(root, dict(os.environ), "git", "rev-parse", "HEAD")[:ID_LENGTH]
    # Installers leave files of their own at the top of a checkout, so only the source's directories are searched.
    changes = run(root, dict(os.environ), "git", "status", "--porcelain", "--untracked-files=no")
    changes += run(root, dict(os.environ), "git", "ls-files", "--others", "--exclude-standard", *SOURCE_DIRECTORIES)
    return commit + "-modified" if changes else commit


def build_binary(root: Path, output: Path) -> str:
    """Build the binary, with its build ID and its commit, and return that ID."""
    build_id = source_id(str(root))
    linker_flags = f"-s -w -X kubeplay.sourceID={build_id} -X kubeplay.commit={find_commit(root)}"
    # Go's own record of the commit would differ between clones that have different tags.
    go(root, "build", "-trimpath", "-buildvcs=false", f"-ldflags={linker_flags}", "-o", str(output), MAIN_PACKAGE)
    return build_id


if __name__ == "__main__":
    build_binary(Path.cwd(), Path(sys.argv[1]))
