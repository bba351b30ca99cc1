"""Hatchling's build hook, which adds the binary and the collection to the wheel."""

import sys
import tempfile
from pathlib import Path
from typing import Any, Dict

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# Hatchling loads this file by its path, with none of the source on sys.path.
sys.path.insert(0, str(Path(__file__).resolve().parents[2]))

from plugins.plugin_utils.build_id import BUILD_ID_FILE
from scripts.package.binary import build_binary, target_platform
from scripts.package.contents import IN_WHEEL, PLATFORM_TAGS, collection_files
from scripts.package.licenses import LICENSES_FILE, collect_licenses


class WheelHook(BuildHookInterface):
    """Builds the binary, and tells Hatchling where each file goes."""

    def initialize(self, version: str, build_data: Dict[str, Any]) -> None:
        if version == "editable":
            raise SystemExit("kubeplay has no editable install, since its binary must be built anew. Leave out -e.")
        root = Path(self.root)
        self._work = tempfile.TemporaryDirectory(prefix="kubeplay-wheel-")
        work = Path(self._work.name)
        build_id = build_binary(root, work / "kubeplay")
        (work / BUILD_ID_FILE).write_text(build_id + "\n", encoding="ascii")
        (work / LICENSES_FILE).write_bytes(collect_licenses(root))

        # ansible-galaxy reads the collection's version from galaxy.yml.
        files = {name: root / name for name in ("galaxy.yml", *collection_files(root))}
        files.update({name: work / name for name in (BUILD_ID_FILE, LICENSES_FILE)})
        build_data["force_include"] = {str(path): f"{IN_WHEEL}/{name}" for name, path in sorted(files.items())}
        build_data["shared_scripts"] = {str(work / "kubeplay"): "kubeplay"}
        build_data["pure_python"] = False
        tags = PLATFORM_TAGS.get(target_platform(root))
        if tags:
            build_data["tag"] = f"py3-none-{tags}"
        else:
            build_data["infer_tag"] = True

    def finalize(self, version: str, build_data: Dict[str, Any], artifact_path: str) -> None:
        self._work.cleanup()
