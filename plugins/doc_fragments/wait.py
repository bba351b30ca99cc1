"""Options of the modules that can wait for an object."""


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  wait:
    description:
      - Wait until the object is ready, or gone when it is deleted.
      - A Deployment, DaemonSet, StatefulSet, Pod, Job or ClusterOperator is judged by its status.
        Other kinds pass by existing, unless O(wait_condition) is given.
      - Check mode skips the wait for a write.
    type: bool
    default: false
  wait_condition:
    description: A condition in the object's status to wait for. It needs O(wait=true).
    type: dict
    suboptions:
      type:
        description: The condition's type, such as V(Available). Without it, the condition is ignored.
        type: str
      status:
        description: The status that the condition must have.
        type: str
        default: "True"
        choices: ["True", "False", "Unknown"]
      reason:
        description: The reason that the condition must have.
        type: str
  wait_sleep:
    description: Seconds between reads where the role may not watch. A watch sees each change at once.
    type: int
    default: 5
  wait_timeout:
    description: Seconds to wait before failing.
    type: int
    default: 120
"""
