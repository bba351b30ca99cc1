"""The documentation and options of the k8s_taint module."""

DOCUMENTATION = r"""
module: k8s_taint
short_description: Add or remove a node's taints
description:
  - A taint is known by its key and effect. Giving one that the node has sets its value.
  - Tasks that change one node's taints at the same time keep each other's changes.
author: The kubeplay maintainers
attributes:
  check_mode:
    support: full
  diff_mode:
    support: full
extends_documentation_fragment:
  - kubeplay.core.attributes
  - kubeplay.core.cluster
options:
  name:
    description: The node's name.
    type: str
    required: true
  state:
    description: Whether the node should have the taints.
    type: str
    default: present
    choices: [present, absent]
  taints:
    description:
      - Each has a C(key), an C(effect) of V(NoSchedule), V(PreferNoSchedule) or V(NoExecute), and perhaps a C(value).
      - With O(state=absent) the value is not compared, and a key alone removes all taints of that key.
    type: list
    elements: dict
    required: true
  replace:
    description: With O(state=present), also remove every other taint, even those that Kubernetes set.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Keep a node for the database
  kubeplay.core.k8s_taint:
    name: worker-1
    taints:
      - {key: dedicated, value: database, effect: NoSchedule}

- name: Give it back
  kubeplay.core.k8s_taint:
    name: worker-1
    state: absent
    taints:
      - key: dedicated
"""

RETURN = r"""
result:
  description:
    - The node, with field names in snake case and unset fields as null. Keys of labels and annotations are unchanged.
  returned: success
  type: dict
  sample:
    api_version: v1
    kind: Node
    metadata: {name: worker-1, resource_version: "4711"}
    spec:
      taints:
        - {key: dedicated, value: database, effect: NoSchedule, time_added: null}
changes:
  description: The node, if it changed, as for M(kubeplay.core.k8s).
  returned: always
  type: list
  elements: dict
  sample:
    - {cluster: prod, server: "https://prod.example.com",
       action: update, apiVersion: v1, kind: Node, namespace: "", name: node-1}
"""
