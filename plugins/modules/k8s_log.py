"""The documentation and options of the k8s_log module."""

DOCUMENTATION = r"""
module: k8s_log
short_description: Read a pod's log
description:
  - Reads the log of a pod, or of the first pod of a workload, a Service or a selector.
  - The log may have 128 MiB.
author: The kubeplay maintainers
attributes:
  check_mode:
    support: full
  diff_mode:
    support: N/A
extends_documentation_fragment:
  - kubeplay.core.attributes
  - kubeplay.core.cluster
  - kubeplay.core.name
options:
  kind:
    description: V(Pod), or a kind that selects pods, such as V(Deployment) or V(Job).
    type: str
    default: Pod
  label_selectors:
    description: The labels of the pod, in place of O(name).
    type: list
    elements: str
    default: []
  workload:
    description:
      - A workload, Job or Service as C(KIND/NAME), such as V(deployment/web). The task takes its newest pod that is
        ready, or else one that has ended, and that pod's default container. With O(previous), one that has restarted.
    type: str
    version_added: 0.2.0
  all_pods:
    description: Read the log of every matching pod that has started. The pods share the limit on size equally.
    type: bool
    version_added: 0.2.0
    default: false
  wait_timeout:
    description: Seconds to wait for a pod, with O(workload) or O(all_pods).
    type: int
    version_added: 0.2.0
    default: 120
  container:
    description: The container. A pod with several needs this or O(all_containers).
    type: str
  all_containers:
    description: Join the logs of all the pod's containers, in their order.
    type: bool
  previous:
    description: Read the log of the container's last run instead.
    type: bool
    default: false
  since_seconds:
    description: Read only this many of the last seconds.
    type: str
  tail_lines:
    description: Read only this many of the last lines; 0 means all.
    type: int
"""

EXAMPLES = r"""
- name: Read the end of a migration's log
  kubeplay.core.k8s_log:
    namespace: shop
    kind: Job
    name: migrate
    tail_lines: 50
  register: migration
"""

RETURN = r"""
log:
  description: The log's text.
  returned: success
  type: str
  sample: "started\n"
log_lines:
  description: The log's lines, with a last empty one if it ends in a line end.
  returned: success
  type: list
  elements: str
  sample: [started, ""]
pod:
  description: The pod that was chosen.
  returned: with O(workload)
  type: str
  sample: web-5d9c7b6f4-x2x7k
pods:
  description: For each pod by name, its C(pod), C(failed), C(log) and C(log_lines).
  returned: with O(all_pods)
  type: list
  elements: dict
  sample: [{pod: web-0, failed: false, log: "started\n", log_lines: [started, ""]}]
"""
