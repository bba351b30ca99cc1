"""The documentation and options of the openshift_registry_info module."""

DOCUMENTATION = r"""
module: openshift_registry_info
short_description: Find OpenShift's integrated registry
description:
  - Reads the registry's host names from an image stream, as C(oc registry info) does.
  - It looks in the namespace C(openshift), then in the context's, then in all.
author: The kubeplay maintainers
notes:
  - O(check) sends no credentials.
attributes:
  check_mode:
    support: full
  diff_mode:
    support: N/A
extends_documentation_fragment:
  - kubeplay.core.attributes
  - kubeplay.core.cluster
options:
  check:
    description:
      - Try the public host name over TLS, and fail if no registry responds. No credentials are sent.
      - The request takes the API server's proxy, and trusts its CA beside the system's.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Learn where to push
  kubeplay.core.openshift_registry_info:
    check: true
  register: registry
"""

RETURN = r"""
internal_hostname:
  description: The registry's host and port inside the cluster.
  returned: success
  type: str
  sample: "registry.example.svc:5000"
public_hostname:
  description: Its host outside the cluster, or null if it has none.
  returned: success
  type: str
  sample: images.example.com
check:
  description: C(reached) and C(msg). With no public host name, C(reached) is false and the task passes.
  returned: with O(check)
  type: dict
  sample: {reached: true}
"""
