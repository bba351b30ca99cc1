"""Options by which Helm's modules reach a cluster."""


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  kubeconfig:
    description:
      - A kubeconfig's path, several joined by colons, or the configuration itself as a dict. It reaches no disk.
      - It falls back to the inventory variable C(kubeplay_kubeconfig), then E(K8S_AUTH_KUBECONFIG), and then to what
        kubectl would use.
    type: raw
    aliases: [kubeconfig_path]
  context:
    description:
      - The kubeconfig's context.
      - It falls back to the inventory variable C(kubeplay_context), then E(K8S_AUTH_CONTEXT), then E(HELM_KUBECONTEXT).
      - With either inventory variable, a task that has no O(host) takes no server, credential or TLS setting from the
        environment.
    type: str
    aliases: [kube_context]
  host:
    description: The API server's URL. It falls back to E(K8S_AUTH_HOST), then E(HELM_KUBEAPISERVER).
    type: str
  api_key:
    description: A bearer token. It falls back to E(K8S_AUTH_API_KEY), then E(HELM_KUBETOKEN).
    type: str
  ca_cert:
    description: The path of the server's CA. It falls back to E(K8S_AUTH_SSL_CA_CERT), then E(HELM_KUBECAFILE).
    type: path
    aliases: [ssl_ca_cert]
  validate_certs:
    description: Whether to verify the API server's certificate. It falls back to E(K8S_AUTH_VERIFY_SSL).
    type: bool
    default: true
    aliases: [verify_ssl]
  request_timeout:
    description:
      - Seconds for which the server may be silent on one request, with its retries.
      - A response that is still arriving is not cut.
      - A credential plugin gets as long.
    type: int
    version_added: 0.1.0
    default: 30
  strict:
    description: End a wait at the first image pull failure or crash loop. It falls back to E(KUBEPLAY_STRICT).
    type: bool
    version_added: 0.1.0
    default: false
"""
