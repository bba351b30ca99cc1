"""The documentation and options of the helm_plugin_info module."""

DOCUMENTATION = r"""
module: helm_plugin_info
short_description: List Helm's plugins
description:
  - Lists the plugins in Helm's own folder. It changes nothing.
author: The kubeplay maintainers
extends_documentation_fragment:
  - kubeplay.core.helm
  - kubeplay.core.helm_no_cluster
options:
  plugin_name:
    description: List only the plugin of this name.
    type: str
"""

EXAMPLES = r"""
- name: See whether a plugin is installed
  kubeplay.core.helm_plugin_info:
    plugin_name: audit
  register: audit
"""

RETURN = r"""
plugin_list:
  description: The plugins, each with C(name), C(version) and C(description).
  returned: success
  type: list
  elements: dict
command:
  description: The equivalent helm command line, without passwords or values.
  returned: always
  type: str
stdout:
  description: Helm's output.
  returned: always
  type: str
stderr:
  description: Helm's warnings and errors.
  returned: always
  type: str
rc:
  description: Helm's exit code.
  returned: always
  type: int
"""
