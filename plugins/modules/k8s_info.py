"""The documentation and options of the k8s_info module."""

DOCUMENTATION = r"""
module: k8s_info
short_description: Read Kubernetes objects
description:
  - Reads one object by its name, or all objects of a kind that match the selectors. It changes nothing.
  - Finding nothing is not a failure, and neither is a kind that the cluster doesn't have.
    A rejected request or a broken API is one.
  - With O(wait=true) it waits until something is found and all that was found is ready, under one deadline.
    If nothing is found in O(wait_timeout) it fails, unless the task has C(register) or runs in check mode.
author: The kubeplay maintainers
attributes:
  check_mode:
    support: full
  diff_mode:
    support: N/A
extends_documentation_fragment:
  - kubeplay.core.attributes
  - kubeplay.core.cluster
  - kubeplay.core.wait
  - kubeplay.core.wait_for
options:
  api_version:
    description:
      - The kind's API group and version. The default also finds kinds of other groups at C(v1), such as Deployment.
    type: str
    default: v1
    aliases: [api, version]
  kind:
    description: The kind to read. It may be in lower case, plural or short.
    type: str
    required: true
  name:
    description: The name of one object. A namespaced kind needs O(namespace) too. Selectors have no effect together
      with it.
    type: str
  namespace:
    description:
      - The namespace to read. Without it all are listed, whatever the kubeconfig's context says.
      - It is ignored for a cluster-scoped kind.
    type: str
  label_selectors:
    description: Label selectors that must all match, such as C(app=web) or C(tier in (front, back)).
    type: list
    elements: str
    default: []
  field_selectors:
    description:
      - Field selectors that must all match, such as C(status.phase=Running). One that the server rejects is a
        failure.
    type: list
    elements: str
    default: []
  hidden_fields:
    description:
      - Fields to leave out of each object, such as C(metadata.managedFields), C(metadata.annotations[example.com/key])
        or C(spec.containers[0].env).
    type: list
    elements: str
  metadata_only:
    description:
      - Return only each object's metadata, as the kind C(PartialObjectMetadata). A long list is then much smaller.
    type: bool
    default: false
  decode:
    description:
      - Give each Secret a C(stringData) with those of its values that are text. Set C(no_log) where output is kept.
      - A key that O(hidden_fields) hides in C(data) is left out.
    type: bool
    version_added: 0.2.0
    default: false
  wait_count:
    description:
      - Wait until at least this many objects match, and each match is ready. It implies O(wait).
        Fewer after O(wait_timeout) is a failure.
    type: int
    version_added: 0.2.0
"""

EXAMPLES = r"""
- name: Read one Service
  kubeplay.core.k8s_info:
    kind: Service
    name: web
    namespace: shop
  register: service

- name: List the running pods of an app, in all namespaces
  kubeplay.core.k8s_info:
    kind: Pod
    label_selectors: [app=web]
    field_selectors: [status.phase=Running]
    hidden_fields: [metadata.managedFields]
  register: pods

- name: List Secrets without fetching their values
  kubeplay.core.k8s_info:
    kind: Secret
    namespace: shop
    metadata_only: true
  register: secrets

- name: Wait for a certificate that an operator makes, and fail if it never comes
  kubeplay.core.k8s_info:
    api_version: cert-manager.io/v1
    kind: Certificate
    name: web
    namespace: shop
    wait: true
    wait_condition:
      type: Ready
    wait_timeout: 300
"""

RETURN = r"""
api_found:
  description: Whether the cluster has the kind.
  returned: success
  type: bool
  sample: true
resources:
  description:
    - The objects found, each with its C(apiVersion) and C(kind). After a failed wait, the objects as last seen.
  returned: success, or when objects were found but did not become ready
  type: list
  elements: dict
  sample:
    - apiVersion: v1
      kind: ConfigMap
      metadata: {name: settings, namespace: shop}
      data: {colour: blue}
log:
  description: The last 20 lines from the container that made the wait fail.
  returned: when a wait fails on a container that has crashed, if the role may read its log
  type: str
  sample: "cannot reach the database\n"
"""
