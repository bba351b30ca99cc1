"""Reads objects from a cluster. k8s.yml has its documentation."""

import os
from typing import Any, Dict, List, Optional

from ..plugin_utils import host_cluster
from ..plugin_utils.lookups import EngineLookup, from_working_directory
from ..plugin_utils.task_files import TaskFiles

PATHS = ("src", "ca_cert", "ssl_ca_cert", "client_cert", "cert_file", "client_key", "key_file")


class LookupModule(EngineLookup):
    def run(self, terms: List[Any], variables: Optional[Dict[str, Any]] = None, **options: Any) -> Any:
        options.update({name: from_working_directory(options[name]) for name in PATHS if name in options})
        if isinstance(options.get("src"), list):
            options["src"] = [from_working_directory(path) for path in options["src"]]
        if "kubeconfig" in options:
            options["kubeconfig"] = _kubeconfig(options["kubeconfig"])
        files = TaskFiles(self._loader, self.search_path(variables))
        files.locate_in(options)
        in_scope = variables or getattr(self._templar, "available_variables", {})
        inventory = host_cluster.read(in_scope, self._templar, self._loader, files.decrypted)
        request = {"module": "lookup.k8s", "args": options, "files": files.decrypted, "inventory": inventory}
        return self.call_engine(terms, request)


def _kubeconfig(given: Any) -> Any:
    if isinstance(given, str):
        return os.pathsep.join(from_working_directory(path) for path in given.split(os.pathsep))
    return [_kubeconfig(item) for item in given] if isinstance(given, list) else given
