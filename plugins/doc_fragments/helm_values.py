"""The options that give a chart its values."""


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  release_values:
    description: Values for the chart. They override O(values_files).
    type: dict
    default: {}
    aliases: [values]
  values_files:
    description:
      - Paths or URLs of YAML files with values. A later file overrides an earlier one.
      - A vaulted file on the controller is decrypted in memory.
    type: list
    elements: str
    default: []
  set_values:
    description:
      - Values in the form of Helm's C(--set) flags. They override O(release_values).
      - Each item has a C(value), such as C(image.tag=1.2), and may have a C(value_type) of V(raw) (the default),
        V(string), V(json) or V(file).
      - In a V(raw) item, quotes around a whole name or value are removed, and a doubled backslash is halved.
    type: list
    elements: dict
"""
