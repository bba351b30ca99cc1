"""The documentation and options of the k8s_auth module."""

DOCUMENTATION = r"""
module: k8s_auth
short_description: Another name for openshift_auth
description:
  - This is M(kubeplay.core.openshift_auth) under its older name.
author: The kubeplay maintainers
attributes:
  check_mode:
    support: partial
    details: A login is skipped.
  diff_mode:
    support: none
extends_documentation_fragment:
  - kubeplay.core.attributes
  - kubeplay.core.login
"""

EXAMPLES = r"""
- name: Log in
  kubeplay.core.k8s_auth:
    host: https://api.example.com:6443
    username: dev
    password: "{{ vaulted_password }}"
  register: login
  no_log: true
"""

RETURN = r"""
k8s_auth:
  description: As for M(kubeplay.core.openshift_auth), like the key C(openshift_auth).
  returned: success
  type: dict
  sample: {host: "https://api.example.com:6443", username: dev, api_key: sha256~TOKEN}
"""
