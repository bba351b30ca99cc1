"""The documentation and options of the k8s_service module."""

DOCUMENTATION = r"""
module: k8s_service
short_description: Create, update and delete a Service
description:
  - A short form of M(kubeplay.core.k8s) for one Service. The options win over a definition.
  - A type or selector that neither gives is removed from the live Service.
author: The kubeplay maintainers
attributes:
  check_mode:
    support: full
  diff_mode:
    support: full
extends_documentation_fragment:
  - kubeplay.core.attributes
  - kubeplay.core.cluster
  - kubeplay.core.source
options:
  name:
    description: The Service's name.
    type: str
    required: true
  namespace:
    description: The Service's namespace.
    type: str
    required: true
  state:
    description: Whether the Service should exist.
    type: str
    default: present
    choices: [present, absent]
  type:
    description: How the Service is reached.
    type: str
    choices: [NodePort, ClusterIP, LoadBalancer, ExternalName]
  ports:
    description: The ports, as in a Service's spec.
    type: list
    elements: dict
  selector:
    description: The labels of the pods behind the Service.
    type: dict
  merge_type:
    description: The kinds of patch to update with, as for M(kubeplay.core.k8s). V(json) has no effect but a warning.
    type: list
    elements: str
    choices: [json, merge, strategic-merge]
  force:
    description: Replace a Service that exists, instead of patching it.
    type: bool
    default: false
  apply:
    description: Merge as C(kubectl apply) does.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Expose the web pods
  kubeplay.core.k8s_service:
    name: web
    namespace: shop
    selector: {app: web}
    ports:
      - {port: 80, targetPort: 8080}
"""

RETURN = r"""
result:
  description: The Service as the server has it.
  returned: success
  type: dict
  sample: {apiVersion: v1, kind: Service, metadata: {name: web, namespace: shop}}
method:
  description: One of V(create), V(update), V(replace), V(apply) and V(delete).
  returned: success
  type: str
  sample: update
changes:
  description: The Service, if it changed, as for M(kubeplay.core.k8s).
  returned: always
  type: list
  elements: dict
  sample:
    - {cluster: prod, server: "https://prod.example.com",
       action: create, apiVersion: v1, kind: Service, namespace: shop, name: web}
"""
