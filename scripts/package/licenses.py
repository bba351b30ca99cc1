"""Collects the licences of all code that is linked into the binary."""

import re
from pathlib import Path
from typing import Dict, List, Set, Tuple

from .binary import MAIN_PACKAGE, go

LICENSES_FILE = "THIRD_PARTY_LICENSES.txt"
LICENSE_NAME = re.compile(r"(?!.*\.go$)((UN)?LICEN[CS]E|COPYING|COPYRIGHT|NOTICE|PATENTS)", re.IGNORECASE)
INTRODUCTION = """The kubeplay binary contains the Go standard library and the Go modules below.
Each heading gives a module's path and version, by which 'go mod download PATH@VERSION' gets its source.
"""
# One line for each package of another module: the module's name, its directory, and the package's directory.
PACKAGE_LINE = (
    "{{if and .Module (not .Module.Main)}}{{.Module.Path}} {{.Module.Version}}\t{{.Module.Dir}}\t{{.Dir}}{{end}}"
)


def collect_licenses(root: Path) -> bytes:
    """Return the text of every licence and notice, for the platform that Go builds for."""
    sections = [INTRODUCTION.encode()]
    for (module, top), directories in sorted(_linked_directories(root).items()):
        files = _licenses_in(directories)
        if not files:
            raise SystemExit(f"{module} has no licence file in {top}, so it can't be distributed.")
        for file in files:
            heading = f"{'=' * 80}\n{module}: {file.relative_to(top).as_posix()}\n{'=' * 80}\n"
            sections.append(heading.encode() + file.read_bytes())
    return b"\n".join(sections)


def _linked_directories(root: Path) -> Dict[Tuple[str, Path], Set[Path]]:
    """Return the directories whose licences may apply, by each linked module's name and top directory.

    A package that was copied from elsewhere has a licence of its own, in its directory or one above it.
    """
    version, goroot = go(root, "env", "GOVERSION", "GOROOT").splitlines()
    linked = {(f"Go {version}", Path(goroot)): {Path(goroot)}}
    for line in filter(
        None, go(root, "list", "-buildvcs=false", "-deps", "-f", PACKAGE_LINE, MAIN_PACKAGE).splitlines()
    ):
        module, top, package = line.split("\t")
        within = Path(package).relative_to(top)
        linked.setdefault((module, Path(top)), set()).update(Path(top, path) for path in (within, *within.parents))
    return linked


def _licenses_in(directories: Set[Path]) -> List[Path]:
    files = (file for directory in directories for file in directory.iterdir())
    return sorted(file for file in files if file.is_file() and LICENSE_NAME.match(file.name))
