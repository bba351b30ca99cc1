"""The documentation and options of the k8s_cluster_info module."""

DOCUMENTATION = r"""
module: k8s_cluster_info
short_description: Describe the cluster's version and APIs
description:
  - Returns the server's version, the kinds that it serves, and how it was reached.
  - An API that is broken is left out with a warning.
author: The kubeplay maintainers
attributes:
  check_mode:
    support: full
  diff_mode:
    support: N/A
extends_documentation_fragment:
  - kubeplay.core.attributes
  - kubeplay.core.cluster
options:
  invalidate_cache:
    description: The server is always asked, so V(false) has no effect but a warning.
    type: bool
    default: true
"""

EXAMPLES = r"""
- name: Learn what the cluster serves
  kubeplay.core.k8s_cluster_info:
  register: cluster

- name: Create a Route only where there are any
  kubeplay.core.k8s:
    src: route.yml
  when: "'route.openshift.io/v1' in cluster.apis"
"""

RETURN = r"""
apis:
  description:
    - By API version and kind, the C(name), C(singular_name), C(short_names), C(categories), C(namespaced)
      and C(preferred) of each resource.
  returned: success
  type: dict
  sample: {v1: {Pod: {name: pods, short_names: [po], namespaced: true}}}
connection:
  description:
    - C(host), C(verify_ssl), C(proxy), and the options C(username), C(cert_file) and C(ssl_ca_cert) if given.
      C(password) is always null.
  returned: success
  type: dict
  sample: {host: "https://api.example.com:6443", verify_ssl: true}
version:
  description: C(client) is kubeplay's version, and C(server.kubernetes) the server's.
  returned: success
  type: dict
  sample: {client: 0.3.0, server: {kubernetes: {gitVersion: v1.34.3}}}
"""
