"""Options of the module that logs in to OpenShift, under both its names."""


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  api_key:
    description: The token to revoke, with O(state=absent).
    type: str
  ca_cert:
    description:
      - A file of CA certificates for the API server and the OAuth server, which often have different ones.
        By default the system's are used.
    type: path
    aliases: [ssl_ca_cert]
  host:
    description: The API server's https address. No kubeconfig is read.
    type: str
    required: true
  password:
    description: The user's password, with O(state=present).
    type: str
  request_timeout:
    description: Seconds that one request may take, with its retries. It falls back to E(K8S_AUTH_REQUEST_TIMEOUT).
    type: int
    version_added: 0.1.0
    default: 30
  state:
    description: V(present) logs in, and V(absent) revokes O(api_key).
    type: str
    default: present
    choices: [present, absent]
  username:
    description: The user to log in as, with O(state=present).
    type: str
  validate_certs:
    description: Verify both servers' certificates.
    type: bool
    default: true
    aliases: [verify_ssl]
"""
