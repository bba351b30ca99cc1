"""The documentation and options of the k8s_token module."""

DOCUMENTATION = r"""
module: k8s_token
short_description: Get a short-lived token for a service account
version_added: 0.1.0
description:
  - Asks for a new token, as C(kubectl create token) does. The cluster stores nothing, so the task is never changed.
  - Check mode makes no token and skips the task. Set C(check_mode) to V(false) on it if later tasks need one.
  - Set C(no_log) on the task, or C(-v) prints the token.
author: The kubeplay maintainers
notes:
  - The server may grant less time than was asked for. The role needs C(create) on C(serviceaccounts/token). Check
    mode makes no token, since one can only be revoked by deleting its account.
attributes:
  check_mode:
    support: none
    details: The task is skipped.
  diff_mode:
    support: N/A
extends_documentation_fragment:
  - kubeplay.core.attributes
  - kubeplay.core.cluster
options:
  name:
    description: The service account's name.
    type: str
    required: true
  namespace:
    description: The service account's namespace.
    type: str
    required: true
  audiences:
    description: Who should accept the token. By default, the API server.
    type: list
    elements: str
  expiration_seconds:
    description: How long the token should last, at least 600. The server may shorten it.
    type: int
    default: 3600
"""

EXAMPLES = r"""
- name: Get ten minutes as the deployer
  kubeplay.core.k8s_token:
    namespace: shop
    name: deployer
    expiration_seconds: 600
  register: deployer
  no_log: true
"""

RETURN = r"""
token:
  description: The bearer token.
  returned: success, except in check mode
  type: str
  sample: HEADER.CLAIMS.SIGNATURE
expires:
  description: When the token ends, in UTC.
  returned: success, except in check mode
  type: str
  sample: "2030-01-31T12:00:00Z"
"""
