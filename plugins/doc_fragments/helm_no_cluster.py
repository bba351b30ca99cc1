"""Cluster options that playbooks give to Helm modules which reach no cluster."""


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  api_key:
    description: Has no effect but a warning.
    type: str
  ca_cert:
    description: Has no effect but a warning.
    type: path
    aliases: [ssl_ca_cert]
  context:
    description: Has no effect but a warning.
    type: str
    aliases: [kube_context]
  host:
    description: Has no effect but a warning.
    type: str
  kubeconfig:
    description: Has no effect but a warning.
    type: raw
    aliases: [kubeconfig_path]
  validate_certs:
    description: Has no effect but a warning when it is false.
    type: bool
    default: true
    aliases: [verify_ssl]
"""
