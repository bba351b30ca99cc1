"""The documentation and options of the openshift_adm_prune_deployments module."""

DOCUMENTATION = r"""
module: openshift_adm_prune_deployments
short_description: Delete the old rollouts of DeploymentConfigs
description:
  - Deletes the ReplicationControllers of rollouts that are complete or failed, and have no replicas.
    There is then no rolling back to them.
  - A DeploymentConfig keeps its latest rollout and its last complete one, also when it is scaled to zero.
    Unlike C(oc adm prune deployments), it keeps no number of others.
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
    description: Delete only those that have no DeploymentConfig any more.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Keep a week of deployments
  kubeplay.core.openshift_adm_prune_deployments:
    namespace: shop
    keep_younger_than: 10080

- name: Clear up after deleted configs, in every namespace
  kubeplay.core.openshift_adm_prune_deployments:
    orphans: true
"""

RETURN = r"""
replication_controllers:
  description: >-
    The objects that were deleted. Each also has the C(details) of a delete's response, with its C(name) and C(uid).
  returned: success, or when a deletion failed
  type: list
  elements: dict
  sample: [{apiVersion: v1, kind: ReplicationController, metadata: {name: web-3, namespace: shop}}]
changes:
  description: The ReplicationControllers that were deleted, as for M(kubeplay.core.k8s).
  returned: always
  type: list
  elements: dict
  sample:
    - {cluster: prod, server: "https://prod.example.com",
       action: delete, apiVersion: v1, kind: ReplicationController, namespace: shop, name: web-1}
"""
