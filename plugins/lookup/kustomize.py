"""Builds a kustomization."""

import os
from typing import Any, Dict, List, Optional

from ..plugin_utils.lookups import EngineLookup, from_working_directory
from ..plugin_utils.task_files import find

DOCUMENTATION = r"""
name: kustomize
short_description: Build a kustomization
description:
  - Returns what C(kustomize build) prints. Kustomize is built in; only a remote base needs a program, C(git).
  - A build may take five minutes and print 64 MiB. Git gets no terminal, so it fails where it would ask for a password.
options:
  dir:
    description:
      - The directory that holds C(kustomization.yaml), or the URL of a git repository.
      - A relative path is tried from the directory that Ansible was run in, then in the role's C(files) directory and
        next to the playbook.
    type: str
    default: .
  binary_path:
    description:
      - A program to run instead of the built-in kustomize.
      - One named C(kubectl) or C(oc) is run as C(kubectl kustomize), any other as C(kustomize build).
    type: path
  opt_dirs:
    description:
      - Flags of C(kustomize build), as a string or a list. The built-in kustomize takes C(--load-restrictor),
        C(--reorder), C(--enable-managedby-label), C(--enable-alpha-plugins) and C(--enable-exec).
      - Entries before the first flag are directories. A C(kustomize) or C(kubectl) in one is run as O(binary_path) is.
    type: raw
  enable_helm:
    description: Whether to inflate C(helmCharts). The built-in kustomize uses the built-in Helm.
    type: bool
    default: false
  environment:
    description: Further variables for the build and what it runs, as a dict or as text such as V(A=b C=d).
    type: raw
"""

EXAMPLES = r"""
- name: Apply an overlay
  kubeplay.core.k8s:
    definition: "{{ lookup('kubeplay.core.kustomize', dir='overlays/staging') }}"

- name: Build one that reads files outside its directory
  ansible.builtin.debug:
    msg: "{{ lookup('kubeplay.core.kustomize', dir='web', opt_dirs='--load-restrictor LoadRestrictionsNone') }}"
"""

RETURN = r"""
_list:
  description: One string, which holds the objects as YAML documents.
  type: list
  elements: str
"""


class LookupModule(EngineLookup):
    def run(self, terms: List[Any], variables: Optional[Dict[str, Any]] = None, **options: Any) -> Any:
        directory = from_working_directory(options.get("dir") or ".")
        if isinstance(directory, str) and not os.path.isabs(directory):
            directory = find(self._loader, self.search_path(variables), "files", directory) or directory
        options["dir"] = directory
        # A bare name is one to find in PATH.
        if os.sep in str(options.get("binary_path")):
            options["binary_path"] = from_working_directory(options["binary_path"])
        return self.call_engine(terms, {"module": "lookup.kustomize", "args": options})
