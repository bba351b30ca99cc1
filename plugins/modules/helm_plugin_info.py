"""The documentation and options of the helm_plugin_info module."""

DOCUMENTATION = r"""
module: helm_plugin_info
short_description: List Helm's plugins
description:
  - Lists the plugins in Helm's own directory. It changes nothing.
author: The kubeplay maintainers
attributes:
  check_mode:
    support: full
  diff_mode:
    support: N/A
extends_documentation_fragment:
  - kubeplay.core.attributes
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
  sample: [{name: greeter, version: 1.0.0, description: Says hello}]
command:
  description: The equivalent helm command line, without passwords or values.
  returned: always
  type: str
  sample: helm plugin list
stdout:
  description: Helm's output.
  returned: always
  type: str
  sample: "NAME\tVERSION\ngreeter\t1.0.0\n"
stderr:
  description: Helm's warnings and errors.
  returned: always
  type: str
  sample: ""
rc:
  description: Helm's exit code.
  returned: always
  type: int
  sample: 0
"""
