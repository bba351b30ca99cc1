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
      - A YAML or JSON file of objects, its URL, a folder, a glob, or a list of these. One that matches nothing fails.
      - A folder gives its C(.yaml), C(.yml) and C(.json) files, by name. One with a kustomization is built.
      - A relative path is also searched in the role's C(files) folder. Files may be vaulted.
    type: raw
  recursive:
    description: Read the subfolders of a folder in O(src) too.
    type: bool
    version_added: 0.2.0
    default: false
"""
