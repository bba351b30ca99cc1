"""Writes a collection's archive for ansible-galaxy. Its own build command records the time, so it isn't used."""

import gzip
import hashlib
import io
import json
import tarfile
from pathlib import Path, PurePosixPath
from typing import Any, Dict, Optional

# Hatchling gives the files of a wheel the same time.
FIXED_TIME = 1580601600
FORMAT = 1
# What a manifest has for each key that galaxy.yml leaves out.
DEFAULTS: Dict[str, Any] = {
    "license": [],
    "dependencies": {},
    "repository": None,
    "documentation": None,
    "homepage": None,
    "issues": None,
}


def write_archive(path: Path, galaxy: Dict[str, Any], files: Dict[str, bytes]) -> None:
    """Write an archive of the files, which are given by their relative paths. galaxy is the content of galaxy.yml."""
    directories = sorted({str(parent) for name in files for parent in PurePosixPath(name).parents})
    entries = [_entry(name, None) for name in directories] + [_entry(name, files[name]) for name in sorted(files)]
    listing = json.dumps({"files": entries, "format": FORMAT}, indent=1).encode()
    info = {**DEFAULTS, **{key: value for key, value in galaxy.items() if key != "build_ignore"}}
    manifest = {"collection_info": info, "file_manifest_file": _entry("FILES.json", listing), "format": FORMAT}

    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w") as archive:
        _add(archive, "MANIFEST.json", json.dumps(manifest, indent=1).encode())
        _add(archive, "FILES.json", listing)
        for entry in entries:
            if entry["name"] != ".":
                _add(archive, entry["name"], files.get(entry["name"]))
    path.write_bytes(gzip.compress(content.getbuffer(), compresslevel=6, mtime=FIXED_TIME))


def _entry(name: str, content: Optional[bytes]) -> Dict[str, Any]:
    """Return the entry of FILES.json for a file, or for a directory if content is None."""
    if content is None:
        return {"name": name, "ftype": "dir", "chksum_type": None, "chksum_sha256": None, "format": FORMAT}
    checksum = hashlib.sha256(content).hexdigest()
    return {"name": name, "ftype": "file", "chksum_type": "sha256", "chksum_sha256": checksum, "format": FORMAT}


def _add(archive: tarfile.TarFile, name: str, content: Optional[bytes]) -> None:
    """Add a file, or a directory if content is None. Only the binaries are executable."""
    member = tarfile.TarInfo(name)
    member.mtime = FIXED_TIME
    member.type = tarfile.DIRTYPE if content is None else tarfile.REGTYPE
    member.mode = 0o755 if content is None or name.startswith("plugins/bin/") else 0o644
    member.size = len(content or b"")
    archive.addfile(member, io.BytesIO(content or b""))
