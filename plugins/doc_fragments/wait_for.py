"""The options of the modules that can wait as kubectl wait does."""


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  wait_for:
    description:
      - What every object of the task must meet, all at once, in the syntax of C(kubectl wait --for).
      - An entry is V(create), V(delete), C(condition=Available), C(condition=Ready=False),
        C(jsonpath={.status.phase}=Bound), C(jsonpath={.status.loadBalancer.ingress}) for any value,
        or V(ready), which judges any kind, custom resources included.
      - It implies O(wait), starts after all the task's writes, and always fails after O(wait_timeout).
        It cannot be combined with O(wait_condition).
    type: list
    version_added: 0.1.0
    elements: str
  wait_for_any:
    description:
      - Alternatives in the syntax of O(wait_for), of which every object must meet one. The wait fails early only
        when all are ruled out. Beside O(wait_for), both must hold.
    type: list
    version_added: 0.2.0
    elements: str
  wait_for_kind:
    description:
      - First wait for a kind that someone else is installing, and fail if it is not served within O(wait_timeout).
        A wait for the objects then has that time again.
      - Check mode does not wait before a write, and reports an object of a missing kind as created.
    type: bool
    version_added: 0.2.0
    default: false
"""
