"""The documentation and options of the openshift_adm_prune_builds module."""

DOCUMENTATION = r"""
module: openshift_adm_prune_builds
short_description: Delete OpenShift builds that have ended
description:
  - Deletes the builds whose phase is Complete, Failed, Error or Cancelled.
    Unlike C(oc adm prune builds), it keeps no number of recent ones.
  - Nothing is deleted unless all that the choice needs could be read. Check mode returns what would go.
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
  namespace:
    description: The namespace to prune. If it is left out, all are pruned.
    type: str
  keep_younger_than:
    description: Keep what was created less than this many minutes ago. By default, age protects nothing.
    type: int
  orphans:
    description: Delete only those that have no BuildConfig any more.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Keep a week of builds
  kubeplay.core.openshift_adm_prune_builds:
    namespace: shop
    keep_younger_than: 10080

- name: Clear up after deleted configs, in every namespace
  kubeplay.core.openshift_adm_prune_builds:
    orphans: true
"""

RETURN = r"""
builds:
  description: >-
    The objects that were deleted. Each also has the C(details) of a delete's response, with its C(name) and C(uid).
  returned: success, or when a deletion failed
  type: list
  elements: dict
  sample: [{apiVersion: build.openshift.io/v1, kind: Build, metadata: {name: web-7, namespace: shop}}]
changes:
  description: The Builds that were deleted, as for M(kubeplay.core.k8s).
  returned: always
  type: list
  elements: dict
  sample:
    - {cluster: prod, server: "https://prod.example.com",
       action: delete, apiVersion: build.openshift.io/v1, kind: Build, namespace: shop, name: web-1}
"""
