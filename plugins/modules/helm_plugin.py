"""The documentation and options of the helm_plugin module."""

DOCUMENTATION = r"""
module: helm_plugin
short_description: Install, update or remove a Helm plugin
description:
  - Manages plugins in Helm's own directory, where C(kubeplay helm) and the helm command find them.
  - A plugin's hooks get the built-in Helm as E(HELM_BIN), no terminal, and ten minutes. A plugin whose install hook
    fails is removed again.
author: The kubeplay maintainers
attributes:
  check_mode:
    support: full
  diff_mode:
    support: none
extends_documentation_fragment:
  - kubeplay.core.attributes
  - kubeplay.core.helm
  - kubeplay.core.helm_no_cluster
options:
  state:
    description:
      - V(present) installs O(plugin_path) unless it is installed. V(absent) removes O(plugin_name).
        V(latest) updates O(plugin_name) from its git repository, and always reports a change.
    type: str
    default: present
    choices: [present, absent, latest]
  plugin_path:
    description: A directory, an archive, or the URL of an archive, an OCI artifact or a git repository.
    type: str
  plugin_name:
    description: The name of an installed plugin.
    type: str
  plugin_version:
    description:
      - The version, tag, branch or commit to take from a git repository. The default is the latest.
      - The task fails if the plugin is installed at another version, or O(plugin_path) holds another.
    type: str
  verify:
    description:
      - Verify an archive's signature. A directory is never verified, and a git repository, which cannot be, needs
        V(false).
    type: bool
    default: true
  keyring:
    description: The public keys for O(verify). Helm's default is C(~/.gnupg/pubring.gpg).
    type: path
"""

EXAMPLES = r"""
- name: Install a plugin from git
  kubeplay.core.helm_plugin:
    plugin_path: https://git.example.com/tools/helm-audit
    plugin_version: v1.2.0
    verify: false

- name: Remove it
  kubeplay.core.helm_plugin:
    plugin_name: audit
    state: absent
"""

RETURN = r"""
msg:
  description: What was done, such as C(Plugin already exists).
  returned: always
  type: str
  sample: Plugin already exists
command:
  description: The equivalent helm command line, without passwords or values.
  returned: always
  type: str
  sample: helm plugin install ./greeter
stdout:
  description: Helm's output.
  returned: always
  type: str
  sample: "Installed plugin: greeter\n"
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
