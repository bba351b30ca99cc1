"""The option of the modules that can wait as kubectl wait does."""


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
        It cannot stand beside O(wait_condition).
    type: list
    elements: str
"""
