"""The documentation and options of the k8s_json_patch module."""

DOCUMENTATION = r"""
module: k8s_json_patch
short_description: Change an object with a JSON patch
description:
  - Carries out RFC 6902 operations on an object that exists, all of them or none.
  - The patch is never sent twice, since an operation such as adding to a list would then happen twice.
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
  - kubeplay.core.wait
  - kubeplay.core.wait_for
options:
  kind:
    description: The object's kind. Lower case, plural and short names work too.
    type: str
    required: true
  name:
    description: The object's name.
    type: str
    required: true
  patch:
    description: The operations, each with C(op), C(path), and C(value) or C(from).
    type: list
    elements: dict
    required: true
  subresource:
    description:
      - Patch only this part of the object. Paths start with C(/status) for V(status), C(/spec/replicas) for V(scale),
        and C(/status/conditions) for the V(approval) of a CertificateSigningRequest.
      - For a Pod, V(ephemeralcontainers) writes C(spec.ephemeralContainers), and V(resize) its containers' resources.
      - With V(status) and V(approval), a change of status counts as a change.
    type: str
    version_added: 0.1.0
    choices: [status, scale, approval, ephemeralcontainers, resize]
  hidden_fields:
    description: Fields to leave out of the result and the diff, as for M(kubeplay.core.k8s).
    type: list
    elements: str
    default: []
"""

EXAMPLES = r"""
- name: Change the first container's image, and wait for the rollout
  kubeplay.core.k8s_json_patch:
    kind: Deployment
    namespace: shop
    name: web
    patch:
      - {op: replace, path: /spec/template/spec/containers/0/image, value: "web:1.5"}
    wait: true
"""

RETURN = r"""
result:
  description: The object after the patch.
  returned: success
  type: dict
  sample: {apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: shop}}
log:
  description: The last 20 lines from the container that made the wait fail.
  returned: when a wait fails on a container that has crashed, if the role may read its log
  type: str
  sample: "cannot reach the database\n"
duration:
  description: Whole seconds spent waiting.
  returned: when O(wait=true)
  type: int
  sample: 4
status:
  description: The HTTP status of the server's error. C(error) is the same, and C(reason) is its phrase.
  returned: when the server rejected
  type: int
  sample: 422
changes:
  description: The object, if it changed, as for M(kubeplay.core.k8s).
  returned: always
  type: list
  elements: dict
  sample:
    - {cluster: prod, server: "https://prod.example.com",
       action: update, apiVersion: apps/v1, kind: Deployment, namespace: shop, name: web}
"""
