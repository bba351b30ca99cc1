"""Computes the build ID, a digest of the source that tells two builds of one version apart.

The build imports this file too, so it imports only the standard library.
"""

import hashlib
import os
from typing import Iterator

# An installed collection has no Go source, and holds its binary's build ID in this file.
BUILD_ID_FILE = "BUILD_ID"
ID_LENGTH = 12

# What the binary is made of. galaxy.yml is left out, since ansible-galaxy does not install it.
SOURCE_FILES = ("LICENSE", "README.md", "go.mod", "go.sum")
SOURCE_DIRECTORIES = ("cmd", "internal", "meta", "plugins")
OTHER_DIRECTORIES = ("__pycache__", "testdata")


def build_id_of(collection: str) -> str:
    """Return the build ID that a collection's binary must have."""
    try:
        with open(os.path.join(collection, BUILD_ID_FILE), encoding="ascii", errors="replace") as file:
            return file.read().strip()
    except FileNotFoundError:
        return source_id(collection)


def source_id(root: str) -> str:
    """Return the build ID of the source in a directory. It is the same in a checkout and after a Galaxy install."""
    digest = hashlib.sha256()
    for name in sorted(_source_files(root)):
        path = os.path.join(root, name)
        if os.path.isfile(path) and not name.endswith("_test.go"):
            with open(path, "rb") as file:
                digest.update(os.fsencode(name) + b"\0" + hashlib.sha256(file.read()).digest())
    return digest.hexdigest()[:ID_LENGTH]


def _source_files(root: str) -> Iterator[str]:
    """Yield the relative paths of the source files. Hidden files and built binaries are none."""
    yield from SOURCE_FILES
    yield from (name for name in os.listdir(root) if name.endswith(".go") and not name.startswith("."))
    for top in SOURCE_DIRECTORIES:
        for path, directories, files in os.walk(os.path.join(root, top)):
            directory = os.path.relpath(path, root)
            skipped = (*OTHER_DIRECTORIES, "bin") if directory == "plugins" else OTHER_DIRECTORIES
            directories[:] = [name for name in directories if name not in skipped and not name.startswith(".")]
            yield from (os.path.join(directory, name) for name in files if not name.startswith("."))
