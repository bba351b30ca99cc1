"""Lists the files that the engine may read for a src, so that the vaulted ones can be decrypted beforehand."""

import os
import re
from typing import Iterator, Set

EXTENSIONS = (".yaml", ".yml", ".json")
KUSTOMIZATIONS = ("kustomization.yaml", "kustomization.yml", "Kustomization")
# Past this many folders the engine refuses the path.
MAX_FOLDERS = 50000


def files_of(path: str, recursive: bool, seen: Set[str]) -> Iterator[str]:
    """Follows manifest.Find in the engine, which decides what is read."""
    if not os.path.isdir(path):
        yield path
    elif os.path.realpath(path) not in seen and len(seen) < MAX_FOLDERS and os.access(path, os.R_OK):
        seen.add(os.path.realpath(path))
        children = _named_by(_kustomization(path)) if _kustomization(path) else _held_by(path, recursive)
        for child in children:
            yield from files_of(child, recursive, seen)


def _held_by(folder: str, recursive: bool) -> Iterator[str]:
    for name in os.listdir(folder):
        path = os.path.join(folder, name)
        if not name.startswith(".") and (recursive if os.path.isdir(path) else name.lower().endswith(EXTENSIONS)):
            yield path


def _kustomization(folder: str) -> str:
    return next((path for path in (os.path.join(folder, name) for name in KUSTOMIZATIONS) if os.path.isfile(path)), "")


def _named_by(kustomization: str) -> Iterator[str]:
    """Any word that names a file or a kustomization counts, whichever of kustomize's many fields it stands in."""
    yield kustomization
    if not os.access(kustomization, os.R_OK):
        return
    with open(kustomization, errors="replace", encoding="utf-8") as file:
        text = re.sub(r"(^|\s)#.*", "", file.read())
    for word in set(re.findall(r"""[^\s\0,=\[\]{}"']+""", text)):
        path = os.path.join(os.path.dirname(kustomization), word)
        if os.path.isfile(path) or _kustomization(path):
            yield path
