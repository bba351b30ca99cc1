"""Writes the packages into a directory: the small archive, and for each platform a wheel, a binary and an archive."""

import argparse
import hashlib
import os
import sys
import zipfile
from pathlib import Path
from typing import Any, Dict, List

import yaml
from hatchling.build import build_wheel

from plugins.plugin_utils.build_id import BUILD_ID_FILE, source_id

from .contents import IN_WHEEL, PLATFORM_TAGS, collection_files, manual_files
from .galaxy import write_archive
from .licenses import LICENSES_FILE

ROOT = Path(__file__).resolve().parents[2]


def write_platform(out: Path, platform: str, galaxy: Dict[str, Any], files: Dict[str, bytes]) -> List[Path]:
    """Write a platform's wheel, and from its binary the other packages. files are those that every archive has."""
    version = galaxy["version"]
    os.environ["GOOS"], os.environ["GOARCH"] = platform.split("-")
    wheel = out / build_wheel(str(out))
    with zipfile.ZipFile(wheel) as opened:
        executable = opened.read(f"kubeplay-{version}.data/scripts/kubeplay")
        notices = opened.read(f"{IN_WHEEL}/{LICENSES_FILE}")

    binary = out / f"kubeplay-{platform}"
    # A binary that is running can't be written to, but it can be removed.
    binary.unlink(missing_ok=True)
    binary.write_bytes(executable)
    binary.chmod(0o755)
    licenses = out / f"kubeplay-{platform}.{LICENSES_FILE}"
    licenses.write_bytes(notices)
    archive = out / f"kubeplay-core-{version}-{platform}.tar.gz"
    write_archive(archive, galaxy, {**files, f"plugins/bin/{binary.name}": executable, LICENSES_FILE: notices})
    return [wheel, binary, licenses, archive]


def write_packages(out: Path, platforms: List[str]) -> None:
    """Write all packages, and then their checksums."""
    out.mkdir(parents=True, exist_ok=True)
    # A run that fails must leave no checksums that speak for it.
    (out / "SHA256SUMS").unlink(missing_ok=True)
    galaxy = yaml.safe_load((ROOT / "galaxy.yml").read_bytes())
    version = galaxy["version"]
    # The archives hold no source, so a collection from one never builds.
    files = {name: (ROOT / name).read_bytes() for name in collection_files(ROOT) + manual_files(ROOT)}
    files[BUILD_ID_FILE] = f"{source_id(str(ROOT))}\n".encode()

    small = out / f"kubeplay-core-{version}.tar.gz"
    # Only this archive names the wheel, since ansible-builder would require it for the others too.
    write_archive(small, galaxy, {**files, "requirements.txt": f"kubeplay=={version}\n".encode()})
    written = [small]
    for platform in platforms:
        sys.stderr.write(f"dist: building the packages for {platform}\n")
        written += write_platform(out, platform, galaxy, files)
    lines = [f"{hashlib.sha256(path.read_bytes()).hexdigest()}  {path.name}\n" for path in written]
    (out / "SHA256SUMS").write_text("".join(lines))


def main() -> None:
    parser = argparse.ArgumentParser(prog="dist", description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("platforms", nargs="+", choices=list(PLATFORM_TAGS))
    arguments = parser.parse_args()
    out = arguments.directory.resolve()
    # Hatchling builds the project in the working directory.
    os.chdir(ROOT)
    write_packages(out, arguments.platforms)


if __name__ == "__main__":
    main()
