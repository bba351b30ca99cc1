"""What the packages hold, and the platforms that they are built for."""

from pathlib import Path
from typing import List

# The collection's directory in the wheel. Ansible searches sys.path for ansible_collections.
IN_WHEEL = "ansible_collections/kubeplay/core"

# The wheel's tags for each of Go's platforms. The Linux binaries are static, so they run with any C library.
PLATFORM_TAGS = {
    "linux-amd64": "manylinux2014_x86_64.musllinux_1_1_x86_64",
    "linux-arm64": "manylinux2014_aarch64.musllinux_1_1_aarch64",
    "darwin-amd64": "macosx_12_0_x86_64",
    "darwin-arm64": "macosx_12_0_arm64",
}

# These are the patterns of collection.go, so that every package holds the same collection as the binary.
COLLECTION_PATTERNS = ("LICENSE", "README.md", "meta/**/*", "plugins/*/*.py", "plugins/*/*.yml")
MANUAL_PATTERNS = ("CHANGELOG.md", "CONTRIBUTING.md", "SECURITY.md", "docs/**/*", "examples/**/*")


def collection_files(root: Path) -> List[str]:
    """Return the relative paths of the files that Ansible needs."""
    return _matching(root, *COLLECTION_PATTERNS)


def manual_files(root: Path) -> List[str]:
    """Return the relative paths of the manual and the examples."""
    return _matching(root, *MANUAL_PATTERNS)


def _matching(root: Path, *patterns: str) -> List[str]:
    """Return the sorted relative paths of the files that match. Hidden files, as tools leave them, are left out."""
    paths = (path.relative_to(root) for pattern in patterns for path in root.glob(pattern) if path.is_file())
    return sorted(path.as_posix() for path in paths if not any(part.startswith(".") for part in path.parts))
