"""The documentation and options of the k8s_drain module."""

DOCUMENTATION = r"""
module: k8s_drain
short_description: Drain, cordon or uncordon a node
description:
  - A drain closes a node to new pods and evicts those on it, side by side. Mirror pods stay.
  - If O(delete_options) forbids removing some pods, the task lists every cause and leaves the node as it was.
  - An eviction that a disruption budget rejects is tried again until O(delete_options.wait_timeout), or for 60 seconds
    without one. If it is still rejected then, the task fails and the node stays cordoned.
  - Pods that were evicted but are still shutting down at O(delete_options.wait_timeout) fail the task,
    which names them.
  - Check mode asks the server for a dry run of each step, and warns of a budget that would hold the drain up.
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
    description: V(cordon) only closes the node to new pods, and V(uncordon) opens it again.
    type: str
    default: drain
    choices: [cordon, drain, uncordon]
  pod_selectors:
    description: Drain only the pods that match all these label selectors.
    type: list
    elements: str
    aliases: [label_selectors]
  delete_options:
    description: How a drain removes pods.
    type: dict
    default: {}
    suboptions:
      delete_emptydir_data:
        description: Also remove pods that have an C(emptyDir) volume, whose data is lost.
        type: bool
        default: false
      disable_eviction:
        description: Delete the pods, which passes over disruption budgets.
        type: bool
        default: false
      force:
        description: Also remove pods that have no controller to replace them.
        type: bool
        default: false
      ignore_daemonsets:
        description: Go ahead although pods of DaemonSets are on the node. They stay.
        type: bool
        default: false
      terminate_grace_period:
        description: The seconds that each pod has to shut down. V(0) is none. Unset or negative means the pod's own.
        type: int
      wait_sleep:
        description: The longest pause between two tries or checks, in seconds.
        type: int
        default: 5
      wait_timeout:
        description:
          - The seconds to wait until the pods are gone. V(0) is no limit.
          - Without it, the task ends as soon as each pod has been told to go.
        type: int
notes:
  - A drain needs C(get) and C(patch) on nodes, C(list) and C(get) on pods, C(create) on C(pods/eviction),
    and C(get) on the DaemonSets that have pods on the node.
"""

EXAMPLES = r"""
- name: Empty a node before a reboot, and fail if pods remain
  kubeplay.core.k8s_drain:
    name: worker-1
    delete_options:
      ignore_daemonsets: true
      delete_emptydir_data: true
      wait_timeout: 600

- name: Open it again
  kubeplay.core.k8s_drain:
    name: worker-1
    state: uncordon
"""

RETURN = r"""
result:
  description: What was done.
  returned: success, or when the drain failed after the cordon
  type: str
  sample: node worker-1 marked unschedulable. 3 Pod(s) deleted from node.
changes:
  description: The node if it changed, and each removed pod as a delete, as for M(kubeplay.core.k8s).
  returned: always
  type: list
  elements: dict
  sample:
    - {cluster: prod, server: "https://prod.example.com",
       action: update, apiVersion: v1, kind: Node, namespace: "", name: node-1}
"""
