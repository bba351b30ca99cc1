"""Options that give definitions of objects."""


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  resource_definition:
    description:
      - The objects, as a dict, a string of YAML documents, or a list of either. A C(List) is flattened.
      - The options that name an object only fill what a definition leaves out.
    type: raw
    aliases: [definition, inline]
  src:
    description:
      - The path or URL of a YAML or JSON file of objects.
      - A relative path is also searched in the role's C(files) folder. The file may be vaulted.
    type: path
"""
