"""The documentation and options of the k8s_log module."""

DOCUMENTATION = r"""
module: k8s_log
short_description: Read a pod's log
description:
  - Reads the log of a pod, or of the first pod of a workload, a Service or a selector.
  - The log may have 128 MiB. One that the node has removed fails the task.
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
        ready, or else the newest that has a log, such as one that crashes. It waits only while none has a log.
      - It reads the pod's default container, or the failing init container that keeps that one from starting.
    type: str
    version_added: 0.2.0
  all_pods:
    description:
      - Read the log of every matching pod that has one, even if it is not ready, has ended or is being deleted.
      - A warning names each pod that has no log yet, or has lost it. The pods share the limit on size equally.
    type: bool
    version_added: 0.2.0
    default: false
  wait_timeout:
    description: Seconds to wait for a pod that has a log, with O(workload) or O(all_pods).
    type: int
    version_added: 0.2.0
    default: 120
  container:
    description: The container. A pod with several needs this or O(all_containers).
    type: str
  all_containers:
    description:
      - Join the logs of the pod's init containers and sidecars, its containers and its ephemeral containers, in
        that order.
      - A container with no log, or with O(previous) no earlier run, is left out. The task fails if none has one.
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
container:
  description: The container that was read.
  returned: with O(workload), unless O(all_containers) is set
  type: str
  sample: web
pods:
  description: For each pod by name, its C(pod), C(container), C(failed), C(log) and C(log_lines).
  returned: with O(all_pods)
  type: list
  elements: dict
  sample: [{pod: web-0, failed: false, log: "started\n", log_lines: [started, ""]}]
"""
