"""Options of the modules that work inside a container."""


class ModuleDocFragment:
    DOCUMENTATION = r"""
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
  label_selectors:
    description: The labels of the pod, which is then chosen as for O(workload).
    type: list
    elements: str
  wait_timeout:
    description: Seconds to wait for a ready pod, and again for a debug container.
    type: int
    default: 120
  debug_image:
    description:
      - For a container with no tools, an image that has them, such as V(busybox). It runs as an ephemeral container
        with the target's user, beside its processes.
      - Kubernetes can't remove such a container, so it stays until the pod goes, and later tasks reuse it.
    type: str
"""
