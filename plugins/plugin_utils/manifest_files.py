"""Lists the files that the engine may read for a src, so that the vaulted ones can be decrypted beforehand."""

import os
import re
from pathlib import PurePath
from typing import Iterator, List, Set

EXTENSIONS = (".yaml", ".yml", ".json")
KUSTOMIZATIONS = ("kustomization.yaml", "kustomization.yml", "Kustomization")
# Past this many directories the engine rejects the path.
MAX_DIRECTORIES = 50000


def files_of(path: str, recursive: bool, exclude: List[str], seen: Set[str]) -> Iterator[str]:
    """Yield the files of a path. It follows manifest.Finder in the engine, which decides what is read."""
    if not os.path.isdir(path):
        yield path
    elif os.path.realpath(path) not in seen and len(seen) < MAX_DIRECTORIES and os.access(path, os.R_OK):
        seen.add(os.path.realpath(path))
        kustomization = _kustomization(path)
        if kustomization and not is_excluded(kustomization, exclude):
            for child in _named_by(kustomization):
                yield from files_of(child, recursive, [], seen)
        else:
            for child in _entries_of(path, recursive):
                if not is_excluded(child, exclude):
                    yield from files_of(child, recursive, exclude, seen)


def is_excluded(path: str, exclude: List[str]) -> bool:
    """Return whether a glob matches the end of the path. The engine rejects a glob that is empty."""
    return any(PurePath(glob).parts and PurePath(os.path.abspath(path)).match(glob) for glob in exclude)


def _entries_of(directory: str, recursive: bool) -> Iterator[str]:
    """Yield a directory's manifests, and its subdirectories if recursive is set. Hidden entries are skipped."""
    for name in os.listdir(directory):
        path = os.path.join(directory, name)
        if not name.startswith(".") and (recursive if os.path.isdir(path) else name.lower().endswith(EXTENSIONS)):
            yield path


def _kustomization(directory: str) -> str:
    """Return the path of a directory's kustomization file, or "" if it has none."""
    paths = (os.path.join(directory, name) for name in KUSTOMIZATIONS)
    return next((path for path in paths if os.path.isfile(path)), "")


def _named_by(kustomization: str) -> Iterator[str]:
    """Yield a kustomization file and the paths that it refers to.

    Any word that names a file or a kustomization counts, whichever of kustomize's many fields it is in.
    """
    yield kustomization
    if not os.access(kustomization, os.R_OK):
        return
    with open(kustomization, errors="replace", encoding="utf-8") as file:
        text = re.sub(r"(^|\s)#.*", "", file.read())
    for word in set(re.findall(r"""[^\s\0,=\[\]{}"']+""", text)):
        path = os.path.join(os.path.dirname(kustomization), word)
        if os.path.isfile(path) or _kustomization(path):
            yield path
