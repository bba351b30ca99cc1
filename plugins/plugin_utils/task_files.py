"""Finds the files that a task names, and decrypts the vaulted ones in memory."""

import base64
import glob
import os
from typing import Any, Dict, List, Optional, Tuple

from ansible.errors import AnsibleFileNotFound
from ansible.module_utils.parsing.convert_bool import boolean

from .errors import InputError
from .manifest_files import files_of, is_excluded

VAULT_HEADER = b"$ANSIBLE_VAULT;"


class TaskFiles:
    """Rewrites a task's paths to where Ansible finds them, and collects the text of those that are vaulted."""

    def __init__(self, loader: Any, search_path: List[str]) -> None:
        self._loader = loader
        self._search_path = search_path
        self.decrypted: Dict[str, str] = {}

    def locate_in(self, args: Dict[str, Any]) -> None:
        """Rewrite, in place, each argument that names a file on the controller."""
        if isinstance(args.get("src"), (list, tuple)):
            args["src"] = [self._locate_manifests(item, args) for item in args["src"]]
        elif "src" in args:
            args["src"] = self._locate_manifests(args["src"], args)
        if isinstance(args.get("parameter_file"), str):
            args["parameter_file"] = self._locate(args["parameter_file"])
        if isinstance(args.get("stdin_file"), str):
            args["stdin_file"] = self._locate_input(args["stdin_file"])
        if isinstance(args.get("local_path"), str) and args.get("state") != "from_pod":
            args["local_path"] = self._locate_source(args["local_path"])
        self._decrypt_values_files(args.get("values_files"))
        self._locate_config_sources(args)
        kubeconfig = args.get("kubeconfig")
        if isinstance(kubeconfig, str):
            args["kubeconfig"] = self._locate_each(kubeconfig)
        elif isinstance(kubeconfig, list):
            args["kubeconfig"] = [self._locate_each(item) if isinstance(item, str) else item for item in kubeconfig]

    def _locate_manifests(self, src: Any, args: Dict[str, Any]) -> Any:
        """Locate a src that is a file, a directory or a glob, and decrypt its files. Return any other src as it is."""
        if not isinstance(src, str) or "://" in src:
            return src
        exclude = [str(item) for item in _listed(args.get("exclude"))]
        found = find(self._loader, self._search_path, "files", src)
        if found is None and not glob.has_magic(src):
            return src
        src, matches = (found, [found]) if found else self._locate_glob(src)
        for match in matches:
            # A directory that is named is never excluded.
            if is_excluded(match, exclude) and not (found and os.path.isdir(found)):
                continue
            for path in files_of(match, boolean(args.get("recursive"), strict=False), exclude, set()):
                self._decrypt(os.path.abspath(path))
        return src

    def _locate_glob(self, pattern: str) -> Tuple[str, List[str]]:
        """Return the absolute pattern and its matches, in the first directory of the search path that has any."""
        expanded = os.path.expanduser(os.path.expandvars(pattern))
        for base in [*self._search_path, self._loader.get_basedir()]:
            for directory in (os.path.join(base, "files"), base):
                located = os.path.join(glob.escape(os.path.abspath(directory)), expanded)
                matches = glob.glob(located)
                if matches:
                    return located, matches
        return pattern, []

    def _locate_config_sources(self, args: Dict[str, Any]) -> None:
        """Locate the files that k8s_config reads."""
        if isinstance(args.get("directory"), str):
            args["directory"] = self._locate_with_content(args["directory"])
        for option, locate in (("files", self._locate_keyed), ("env_files", self._locate)):
            if isinstance(args.get(option), (str, list, tuple)):
                args[option] = [locate(item) if isinstance(item, str) else item for item in _listed(args[option])]

    def _locate_keyed(self, source: str) -> str:
        """Locate PATH or KEY=PATH. No key holds a slash, so an = after one belongs to the path."""
        key, equals, path = source.partition("=")
        if not equals or "/" in key:
            return self._locate_with_content(source)
        return f"{key}={self._locate(path)}"

    def _locate_with_content(self, path: str) -> str:
        """Locate a path, and decrypt the files directly in it if it is a directory. The engine skips links there."""
        found = self._locate(path)
        if os.path.isabs(found) and os.path.isdir(found) and os.access(found, os.R_OK):
            for entry in os.scandir(found):
                if entry.is_file(follow_symlinks=False):
                    self._decrypt(entry.path)
        return found

    def _decrypt_values_files(self, paths: Any) -> None:
        """Decrypt Helm's values files. A relative path starts in the playbook's directory, and no role is searched."""
        for path in _listed(paths):
            if isinstance(path, str):
                self._decrypt(os.path.abspath(os.path.join(self._loader.get_basedir(), path)))

    def _locate_source(self, path: str) -> str:
        """Locate k8s_cp's local_path. Keep a trailing slash, which means to copy only the directory's contents."""
        found = self._locate(path)
        if os.path.basename(path) in {"", ".", ".."} and found != path:
            return os.path.join(found, "")
        return found

    def _locate_each(self, paths: str) -> str:
        """Locate each path of a list such as KUBECONFIG. A text with a newline is no path."""
        if "\n" in paths:
            return paths
        return os.pathsep.join(self._locate(path) for path in paths.split(os.pathsep))

    def _locate(self, path: str) -> str:
        """Find and decrypt a file. A path that is not found stays as it is, for the engine to expand or report."""
        found = find(self._loader, self._search_path, "files", path)
        if found is None:
            return path
        self._decrypt(found)
        return found

    def _locate_input(self, path: str) -> str:
        """Locate stdin_file. Reject a name that also fits a file next to the playbook, where stdout_file writes."""
        found = self._locate(path)
        neighbour = os.path.join(self._loader.get_basedir(), path)
        if os.path.isabs(found) and os.path.isfile(neighbour) and not os.path.samefile(found, neighbour):
            raise InputError(f"stdin_file could mean {found} or {neighbour}.", "Give the whole path of one.")
        return found

    def _decrypt(self, path: str) -> None:
        if _is_vaulted(path):
            self.decrypted[path] = base64.b64encode(read(self._loader, path)).decode()


def find(loader: Any, search_path: List[str], directory: str, path: str) -> Optional[str]:
    """Search the role and the playbook's directory, as Ansible's own modules do."""
    if not path:
        return None
    try:
        return os.path.abspath(str(loader.path_dwim_relative_stack(search_path, directory, path)))
    except AnsibleFileNotFound:
        return None


def read(loader: Any, path: str) -> bytes:
    """Return a file's content, decrypted. The loader's public get_real_file would write the plain text to disk."""
    return bytes(loader._get_file_contents(path)[0])


def _listed(value: Any) -> List[Any]:
    """Return an option's value as a list. As in Ansible, a string is split at commas."""
    if isinstance(value, str):
        return list(value.split(","))
    return list(value) if isinstance(value, (list, tuple)) else []


def _is_vaulted(path: str) -> bool:
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return False
    with open(path, "rb") as file:
        return file.read(len(VAULT_HEADER)) == VAULT_HEADER
