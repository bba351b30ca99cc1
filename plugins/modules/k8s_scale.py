"""The documentation and options of the k8s_scale module."""

DOCUMENTATION = r"""
module: k8s_scale
short_description: Set the number of a workload's replicas
description:
  - Scales any kind that has a C(scale) subresource, custom resources included. For a Job it sets C(parallelism).
  - It takes the object that O(name) and O(namespace) give, or each one of a definition.
    Kinds that cannot be scaled, such as a Service, may stand in the same file, and are left alone.
    So is a Job beside other workloads, unless the first definition is a Job.
    With no name it takes all of the kind that match O(namespace) and O(label_selectors). One of the two must be set,
    unless the kind is cluster-scoped.
  - The user needs C(get) on the kind, or C(list) with no name, and C(patch) on its subresource,
    such as C(deployments/scale). A custom resource also needs C(get) on the subresource.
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
  - kubeplay.core.source
options:
  replicas:
    description: The number of replicas to have.
    type: int
    required: true
  current_replicas:
    description: Scale only an object that has this many replicas. Another is left as it is, with a warning.
    type: int
  resource_version:
    description: Scale only an object at this resource version. Another is left as it is, with a warning.
    type: str
  label_selectors:
    description:
      - Label selectors that must all match. They have no effect together with a name.
      - Without O(namespace) they search all namespaces.
    type: list
    elements: str
    default: []
  continue_on_error:
    description: When several objects match, go on after one fails, and report its C(error) in RV(results).
    type: bool
    default: false
  wait:
    description:
      - Wait until each object that was scaled has that many replicas ready, and no more.
        For a custom resource, wait until its C(scale) subresource reports that many.
      - There is no wait for a Job, for an object that already asked for that number, or in check mode.
    type: bool
    default: true
  wait_timeout:
    description: The seconds to wait for all the objects together.
    type: int
    default: 20
  wait_sleep:
    description: The most seconds between two looks at an object that can't be watched.
    type: int
    default: 5
"""

EXAMPLES = r"""
- name: Scale a Deployment, and wait for its pods
  kubeplay.core.k8s_scale:
    kind: Deployment
    name: web
    namespace: shop
    replicas: 3
    wait_timeout: 120

- name: Start the workers that are stopped, and leave the others
  kubeplay.core.k8s_scale:
    kind: StatefulSet
    namespace: shop
    label_selectors: [tier=worker]
    current_replicas: 0
    replicas: 1

- name: Stop the workload that a file defines
  kubeplay.core.k8s_scale:
    src: web.yml
    replicas: 0
    wait: false
"""

RETURN = r"""
result:
  description:
    - The object as last seen. It is empty if nothing matched or a precondition was not met.
    - In check mode, a custom resource still shows its old count.
  returned: unless several objects match
  type: dict
  sample: {apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: shop}}
log:
  description: The last 20 lines from the container that made the wait fail.
  returned: when a wait fails on a container that has crashed, if the role may read its log
  type: str
  sample: "cannot reach the database\n"
duration:
  description: The seconds spent waiting.
  returned: with O(wait=true), unless several objects match or a Job was scaled
  type: int
  sample: 4
results:
  description: For each object, its C(changed), C(result) and C(duration), and its C(error) if it failed.
  returned: when several objects match
  type: list
  elements: dict
  sample: [{changed: true, duration: 4}]
changes:
  description: The workloads that were scaled, as for M(kubeplay.core.k8s).
  returned: always
  type: list
  elements: dict
  sample:
    - {cluster: prod, server: "https://prod.example.com",
       action: update, apiVersion: apps/v1, kind: Deployment, namespace: shop, name: web}
"""
