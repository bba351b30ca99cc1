"""Gives the name that append_hash gives."""

import os
from typing import Any, Dict

import jinja2
from ansible.errors import AnsibleFilterError

from ..plugin_utils.lookups import call_engine

DOCUMENTATION = r"""
name: k8s_config_resource_name
short_description: The name of a ConfigMap or Secret with the hash of its content
description:
  - Gives the name under which M(kubeplay.core.k8s) creates the object with C(append_hash), for a workload to refer to.
  - The hash covers the kind, the name, C(data) and a Secret's C(type), but not C(stringData) or C(binaryData).
options:
  _input:
    description: The definition of a ConfigMap or a Secret, with C(kind) and C(metadata.name).
    type: dict
    required: true
"""

EXAMPLES = r"""
- name: Show the name, config-map-test-5khcd6g5kk
  ansible.builtin.debug:
    msg: "{{ settings | kubeplay.core.k8s_config_resource_name }}"
  vars:
    settings: {kind: ConfigMap, metadata: {name: config-map-test}, data: {hello: world}}
"""

RETURN = r"""
_value:
  description: The name, a dash and the hash.
  type: str
"""


def k8s_config_resource_name(context: Any, definition: Any) -> Any:
    request = {"module": "filter.k8s_config_resource_name", "args": {"definition": definition}}
    # The playbook's directory selects the engine that the tasks use.
    return call_engine(request, context.get("playbook_dir") or os.getcwd(), AnsibleFilterError)


class FilterModule:
    def filters(self) -> Dict[str, Any]:
        pass_context = getattr(jinja2, "pass_context", None) or jinja2.contextfilter  # its name before Jinja 3
        return {"k8s_config_resource_name": pass_context(k8s_config_resource_name)}
