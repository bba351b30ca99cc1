"""The documentation and options of the openshift_auth module."""

DOCUMENTATION = r"""
module: openshift_auth
short_description: Log in to OpenShift with a password, and log out
description:
  - Gets a token from the cluster's OAuth server, or revokes one.
  - The password goes only to the OAuth server that O(host) names, over TLS, once that has asked for a password.
  - Each login makes a new token, and reports no change. Ansible prints results under C(-v), so set C(no_log) on it.
  - In check mode a login goes as far as the request for the password, and is then skipped.
    A logout says whether the token is still good.
author: The kubeplay maintainers
notes:
  - It reads no kubeconfig, and O(ca_cert) must cover both the API server and the OAuth server. A provider that
    redirects elsewhere, or needs a browser, is rejected.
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
- name: Work as a user
  module_defaults:
    group/kubeplay.core.okd:
      host: https://api.example.com:6443
      ca_cert: ca.pem
  block:
    - name: Log in
      kubeplay.core.openshift_auth:
        username: dev
        password: "{{ vaulted_password }}"
      register: login
      no_log: true

    - name: Request a project
      kubeplay.core.okd_k8s:
        api_key: "{{ login.openshift_auth.api_key }}"
        api_version: project.openshift.io/v1
        kind: Project
        name: shop
  always:
    - name: Log out
      kubeplay.core.openshift_auth:
        state: absent
        api_key: "{{ login.openshift_auth.api_key }}"
      when: login.openshift_auth.api_key is defined
"""

RETURN = r"""
openshift_auth:
  description:
    - The token as C(api_key), and the options C(host), C(username), C(ca_cert) and C(validate_certs).
      It is empty after a logout.
  returned: success
  type: dict
  sample: {host: "https://api.example.com:6443", username: dev, api_key: sha256~TOKEN}
k8s_auth:
  description: The same as RV(openshift_auth).
  returned: success
  type: dict
  sample: {host: "https://api.example.com:6443", username: dev, api_key: sha256~TOKEN}
"""
