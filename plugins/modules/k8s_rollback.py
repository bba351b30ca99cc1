"""The documentation and options of the k8s_rollback module."""

DOCUMENTATION = r"""
module: k8s_rollback
short_description: Roll a Deployment, DaemonSet or StatefulSet back
description:
  - Restores the pod template of an earlier revision that the object owns. Its replicas and annotations stay.
    The next apply, client-side or server-side, removes the restored fields that its definition lacks.
    It does not wait for the rollout; use M(kubeplay.core.k8s_info) with C(wait) for that.
  - Without O(to_revision) each run goes to the revision before the current one, so a second run undoes the first.
  - It takes the object that O(name) and O(namespace) give. With no name it takes all of the kind that match
    O(namespace) and the selectors, one of which must be set.
  - A missing object is not a failure. One with no earlier revision is left as it is, with a warning.
author: The kubeplay maintainers
attributes:
  check_mode:
    support: full
  diff_mode:
    support: full
extends_documentation_fragment:
  - kubeplay.core.attributes
  - kubeplay.core.cluster
  - kubeplay.core.name
options:
  label_selectors:
    description: Label selectors that must all match. They have no effect together with O(name).
    type: list
    elements: str
    default: []
  field_selectors:
    description: Field selectors that must all match. They have no effect together with O(name).
    type: list
    elements: str
    default: []
  to_revision:
    description:
      - The revision to restore, as C(kubectl rollout history) numbers them. V(0) means the previous one.
      - An object that is at that revision is unchanged. If a match lacks it, the task fails before any write.
      - Kubernetes gives a restored revision a new number, and the old one still finds it. For that, a DaemonSet or
        StatefulSet keeps the last number given here in the annotation C(kubeplay/restored-revision).
    type: int
    version_added: 0.1.0
"""

EXAMPLES = r"""
- name: Undo the last change of a Deployment
  kubeplay.core.k8s_rollback:
    kind: Deployment
    name: web
    namespace: shop

- name: Bring a StatefulSet to a revision that is known to work
  kubeplay.core.k8s_rollback:
    kind: StatefulSet
    name: database
    namespace: shop
    to_revision: 4
"""

RETURN = r"""
rollback_info:
  description: An entry for each object found.
  returned: success, or when a write failed
  type: list
  elements: dict
  sample: [{changed: true, method: patch}]
  contains:
    changed:
      description: Whether its pod template changed.
      type: bool
      sample: true
    method:
      description: Always V(patch).
      returned: when it was patched
      type: str
      sample: patch
    body:
      description: The patch.
      returned: when it was patched
      type: raw
      sample: [{op: replace, path: /spec/template, value: {}}]
    resources:
      description: The object afterwards.
      returned: unless it has no earlier revision
      type: dict
      sample: {apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: shop}}
changes:
  description: The workloads that were rolled back, as for M(kubeplay.core.k8s).
  returned: always
  type: list
  elements: dict
  sample:
    - {cluster: prod, server: "https://prod.example.com",
       action: update, apiVersion: apps/v1, kind: Deployment, namespace: shop, name: web}
"""
