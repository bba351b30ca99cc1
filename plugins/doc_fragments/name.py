"""Options that name an object."""


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  api_version:
    description:
      - The object's API version, such as V(apps/v1).
      - The default also finds kinds of other groups at V(v1), such as Deployment and Job.
    type: str
    default: v1
    aliases: [api, version]
  kind:
    description: The object's kind. Lower case, plural and short names work too.
    type: str
  name:
    description: The object's name.
    type: str
  namespace:
    description: The object's namespace. It is ignored for a cluster-scoped kind.
    type: str
"""
