"""The documentation and options of the helm_registry_auth module."""

DOCUMENTATION = r"""
module: helm_registry_auth
short_description: Log in to an OCI registry for Helm, or out of it
description:
  - Keeps the login where Helm does, in E(HELM_REGISTRY_CONFIG) or the credential helper that this file names.
  - The registry checks the login on every run but in check mode, and has a minute to respond.
  - The task is changed exactly when the stored login is. Tasks that run at the same time keep each other's changes.
  - Helm falls back to Docker's logins, which this module leaves alone.
author: The kubeplay maintainers
attributes:
  check_mode:
    support: full
  diff_mode:
    support: full
extends_documentation_fragment:
  - kubeplay.core.attributes
  - kubeplay.core.helm
options:
  host:
    description: The registry's name and perhaps its port. Of a URL, only those count.
    type: str
    required: true
    aliases: [registry_url]
  state:
    description: Whether to be logged in.
    type: str
    default: present
    choices: [present, absent]
  username:
    description: The user, which O(state=present) needs.
    type: str
    aliases: [repo_username]
  password:
    description: The user's password or token.
    type: str
    aliases: [repo_password]
  insecure:
    description: Do not verify the registry's certificate, and use plain HTTP if that is all it speaks.
    type: bool
    default: false
  plain_http:
    description: Use HTTP, so that the password travels unencrypted.
    type: bool
    default: false
  ca_file:
    description: The path of the CA that signed the registry's certificate.
    type: path
  cert_file:
    description: The path of a client certificate, which needs O(key_file).
    type: path
  key_file:
    description: The path of the client certificate's key.
    type: path
"""

EXAMPLES = r"""
- name: Log in
  kubeplay.core.helm_registry_auth:
    host: registry.example.com
    username: deploy
    password: "{{ registry_token }}"

- name: Log out
  kubeplay.core.helm_registry_auth:
    host: registry.example.com
    state: absent
"""

RETURN = r"""
command:
  description: The equivalent helm command line, without the password.
  returned: success, or when Helm fails
  type: str
  sample: helm registry login registry.example.com --username=deploy --password-stdin
stdout:
  description: Empty.
  returned: success, or when Helm fails
  type: str
  sample: ""
stderr:
  description: What Helm would print.
  returned: success, or when Helm fails
  type: str
  sample: Login Succeeded
"""
