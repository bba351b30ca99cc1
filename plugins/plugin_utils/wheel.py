"""Finds what pip has installed of kubeplay's wheel, in the Python that runs Ansible."""

import csv
import glob
import os
import shlex
import sys
from typing import Iterator, List

from ansible.utils.display import Display

from .build_id import BUILD_ID_FILE, build_id_of
from .collection import BUILD_ID, COLLECTION

# The directory that holds ansible_collections.
COLLECTIONS_PATH = os.path.dirname(os.path.dirname(os.path.dirname(COLLECTION)))


def wheel_binaries() -> Iterator[str]:
    """Yield each path where an installed wheel may have its binary. Its directory need not be on the PATH."""
    for site in _site_directories():
        for record in glob.glob(os.path.join(glob.escape(site), "kubeplay-*.dist-info", "RECORD")):
            # `pip install --target` moves the binary here, and does not correct its record.
            yield os.path.join(site, "bin", "kubeplay")
            with open(record, encoding="utf-8", errors="replace", newline="") as file:
                paths = [row[0] for row in csv.reader(file) if row]
            yield from (os.path.join(site, path) for path in paths if os.path.basename(path) == "kubeplay")


def warn_if_shadowing(binary: str) -> None:
    """Warn if this collection, which runs that binary, was copied by `kubeplay install` and pip now has another build.

    Ansible prefers the copy, so an upgrade with pip would otherwise have no effect, unnoticed.
    """
    # `kubeplay with` links its binary, and is meant to hide the others.
    if not os.path.exists(os.path.join(COLLECTION, ".kubeplay-install.json")) or os.path.islink(binary):
        return
    for site in _site_directories()[1:]:
        other = os.path.join(site, "ansible_collections", "kubeplay", "core")
        if os.access(os.path.join(other, BUILD_ID_FILE), os.R_OK):
            if build_id_of(other) != BUILD_ID:
                Display().warning(
                    f"This run uses the kubeplay in {COLLECTION}, and pip has installed another build in {site}. "
                    f"To use that, run 'kubeplay install --collections-path {shlex.quote(COLLECTIONS_PATH)}'."
                )
            return


def _site_directories() -> List[str]:
    """Return the directories that pip may have installed into, starting with the one that holds this collection."""
    return [COLLECTIONS_PATH, *(path for path in sys.path if os.path.isabs(path))]
