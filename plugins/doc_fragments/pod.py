"""Options of the modules that work inside a container."""


class ModuleDocFragment:
    DOCUMENTATION = r"""
notes:
  - A built-in workload's pods are told by their owner, so others with the same labels are left out. A CronJob stands
    for the latest Job that it owns.
  - O(debug_image) needs Kubernetes 1.23, and C(get) and C(patch) on C(pods/ephemeralcontainers). Adding the container
    makes the task changed. Check mode adds none, and without one takes a copy for a change.
  - The debug container gets the target's security context, so it passes the C(restricted) level wherever the target
    does. If only the target's image names its user, and the node doesn't report it, a first container finds that out
    and a second does the work.
options:
  namespace:
    description: The pod's namespace.
    type: str
    required: true
  pod:
    description: The pod's name. Give this, O(workload) or O(label_selectors).
    type: str
  workload:
    description:
      - A workload, Job or Service as C(KIND/NAME), such as V(deployment/web). The task takes its newest pod that is
        ready and not being deleted, or a StatefulSet's first, and that pod's default container.
    type: str
    version_added: 0.2.0
  label_selectors:
    description: The labels of the pod, which is then chosen as for O(workload).
    type: list
    version_added: 0.2.0
    elements: str
  wait_timeout:
    description: Seconds to wait for a ready pod, and again for a debug container.
    type: int
    version_added: 0.2.0
    default: 120
  debug_image:
    description:
      - For a container with no tools, an image that has them, such as V(busybox). It runs as an ephemeral container
        with the target's user, beside its processes.
      - Kubernetes can't remove such a container, so it stays until the pod goes, and later tasks reuse it.
    type: str
    version_added: 0.2.0
"""
