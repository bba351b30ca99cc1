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
      - A YAML or JSON file of objects, its URL, a directory, a glob, or a list of these.
        One that matches nothing fails.
      - A directory gives its C(.yaml), C(.yml) and C(.json) files, by name. One with a kustomization is built.
      - A relative path is also searched in the role's C(files) directory. Files may be vaulted.
    type: raw
  recursive:
    description: Read the subdirectories of a directory in O(src) too.
    type: bool
    version_added: 0.2.0
    default: false
  exclude:
    description:
      - Globs for the files and directories of O(src) to leave out, such as V(values.yaml), V(*.j2) or V(tests/*.yml).
      - Each is matched against the end of a path. It does not apply to the files that a kustomization names.
    type: list
    elements: str
    version_added: 0.3.0
  enable_helm:
    description: Render the C(helmCharts) of a kustomization in O(src), with the built-in Helm.
    type: bool
    version_added: 0.3.0
    default: false
"""
