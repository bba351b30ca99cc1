"""The documentation and options of the k8s module."""

DOCUMENTATION = r"""
module: k8s
short_description: Create, update and delete Kubernetes objects
description:
  - Brings objects of any kind to the state that their definitions give.
  - The task is changed only if it altered an object. Status, bookkeeping and a controller's writes do not count.
  - Objects are written in order, and the task stops at the first failure.
    A Namespace or CRD goes ahead of the objects that need it.
  - Check mode asks the server for a dry run. Diffs mask the values of Secrets.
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
  - kubeplay.core.objects
  - kubeplay.core.source
  - kubeplay.core.wait
  - kubeplay.core.wait_for
"""

EXAMPLES = r"""
- name: Create a namespace
  kubeplay.core.k8s:
    kind: Namespace
    name: shop

- name: Deploy from a template, and wait until it is ready
  kubeplay.core.k8s:
    namespace: shop
    template: web.yml.j2
    apply: true
    wait: true

- name: Apply a directory, and delete what has left it since the last run
  kubeplay.core.k8s:
    src: manifests
    namespace: shop
    apply: true
    prune:
      set: shop

- name: Label every Deployment of a release
  kubeplay.core.k8s:
    state: patched
    patch_all: true
    kind: Deployment
    namespace: shop
    label_selectors: [release=1.4]
    definition:
      metadata:
        labels: {retired: "true"}

- name: Write a large manifest quickly
  kubeplay.core.k8s:
    src: operator.yml
    apply: true
    server_side_apply:
      field_manager: platform
    parallel: true

- name: Make a password once, and keep it ever after
  kubeplay.core.k8s:
    state: created
    kind: Secret
    namespace: shop
    name: database
    definition:
      stringData:
        password: "{{ lookup('ansible.builtin.password', '/dev/null') }}"
  no_log: true

- name: Release, and go back to the old objects if the new ones do not become ready
  kubeplay.core.k8s:
    namespace: shop
    src: manifests
    apply: true
    atomic: true

- name: Run the migration again if its image has changed
  kubeplay.core.k8s:
    namespace: shop
    template: migrate-job.yml.j2
    recreate: true

- name: Approve a certificate request
  kubeplay.core.k8s:
    api_version: certificates.k8s.io/v1
    kind: CertificateSigningRequest
    name: courier
    subresource: approval
    definition:
      status:
        conditions: [{type: Approved, status: "True", reason: Reviewed}]

- name: Delete the Jobs of an old release
  kubeplay.core.k8s:
    state: absent
    kind: Job
    namespace: shop
    label_selectors: [release=1.4]
"""

RETURN = r"""
result:
  description:
    - For one object, the object as the server has it; after a delete, the server's response.
    - For several, C(results) lists each one's C(changed), C(method) and C(result), in the order given.
  returned: success, and after a failure that follows a write
  type: dict
  sample: {apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: shop}}
method:
  description: One of V(create), V(update), V(replace), V(apply), V(recreate) and V(delete).
  returned: for one object
  type: str
  sample: update
changes:
  description:
    - One entry for each object that changed, or in check mode would, pruned ones too.
    - A failed task lists what it did change.
    - Its C(action) is V(create), V(update), V(recreate) or V(delete). V(recreate) means deleted and created again.
    - C(cluster) is the context's name, or else the server's URL. A cluster-scoped object's C(namespace) is empty.
    - In diff mode, C(diff) holds the hunks of a unified diff of the object's YAML.
  returned: always
  type: list
  elements: dict
  sample:
    - {cluster: prod, server: "https://prod.example.com",
       action: update, apiVersion: apps/v1, kind: Deployment, namespace: shop, name: web}
pruned:
  description: The objects that were pruned, or in check mode would be.
  returned: with O(prune)
  type: list
  elements: dict
  sample: [{apiVersion: v1, kind: ConfigMap, namespace: shop, name: old}]
rolled_back:
  description:
    - The objects that were restored after a failure, and those that the task had created and that were deleted again.
    - They are not listed in RV(changes), which holds only what remains of the task's writes.
  returned: with O(atomic)
  type: list
  elements: dict
  sample: [{apiVersion: apps/v1, kind: Deployment, namespace: shop, name: web}]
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
reason:
  description: The HTTP phrase of the server's error, such as V(Forbidden).
  returned: when the server rejected
  type: str
  sample: Forbidden
"""
