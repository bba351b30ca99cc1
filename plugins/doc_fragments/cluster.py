"""Options of every module that talks to a cluster."""


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  kubeconfig:
    description:
      - A kubeconfig's path, several paths as a list or joined by colons, or the configuration itself as a dict.
      - A relative path is also searched in the role's C(files) directory. The file may be vaulted.
      - It falls back to the inventory variable C(kubeplay_kubeconfig).
      - By default, the pod's service account, then E(KUBECONFIG), then C(~/.kube/config).
    type: raw
  context:
    description:
      - The kubeconfig's context to use, instead of its current one.
      - It falls back to the inventory variable C(kubeplay_context).
      - That and C(kubeplay_kubeconfig) outrank the environment. With either, a task that has no O(host) takes no
        server, credential or TLS setting from the environment.
    type: str
  host:
    description:
      - The API server's URL.
      - With O(api_key), with O(client_cert) and O(client_key), or with O(username) and O(password), no kubeconfig
        is read. Without them, the task fails if the kubeconfig's user has a token or a plugin for another server.
    type: str
  api_key:
    description: A bearer token.
    type: str
  username:
    description: The user for HTTP basic authentication. It needs O(password).
    type: str
  password:
    description: The password for HTTP basic authentication.
    type: str
  client_cert:
    description: The path of a client certificate.
    type: path
    aliases: [cert_file]
  client_key:
    description: The path of the client certificate's key.
    type: path
    aliases: [key_file]
  ca_cert:
    description: The path of the certificates that sign the server's. It overrides the kubeconfig's.
    type: path
    aliases: [ssl_ca_cert]
  validate_certs:
    description: Whether to verify the server's certificate. It is verified unless the kubeconfig says not to.
    type: bool
    aliases: [verify_ssl]
  proxy:
    description: The URL of a proxy to reach the server through.
    type: str
  no_proxy:
    description: Hosts, domains and networks to reach without the proxy, joined by commas.
    type: str
  proxy_headers:
    description: Headers to send to the proxy.
    type: dict
    suboptions:
      proxy_basic_auth:
        description: V(user:password), for the C(Proxy-Authorization) header.
        type: str
      basic_auth:
        description: V(user:password), for the C(Authorization) header.
        type: str
      user_agent:
        description: The C(User-Agent) header.
        type: str
  persist_config:
    description: Whether to write a refreshed OIDC token back to the kubeconfig. By default it is not.
    type: bool
  impersonate_user:
    description: The user to act as.
    type: str
  impersonate_groups:
    description: The groups to act as.
    type: list
    elements: str
  request_timeout:
    description:
      - Seconds for which the server may be silent on one request, with its retries.
      - A response that is still arriving is not cut.
      - A credential plugin gets as long.
    type: int
    version_added: 0.1.0
    default: 30
  strict:
    description:
      - Fail on a field that the server does not know, and on an empty credential, where a task otherwise only warns.
        Also end a wait at the first image pull failure or crash loop.
      - It falls back to E(KUBEPLAY_STRICT).
    type: bool
    version_added: 0.1.0
    default: false
notes:
  - Each option that reaches the cluster falls back to the variable C(K8S_AUTH_) plus its name or alias in
    capitals, such as E(K8S_AUTH_HOST) or E(K8S_AUTH_VERIFY_SSL).
  - A credential plugin runs again only when its credential expires, unless E(KUBEPLAY_CREDENTIAL_CACHE) is false.
"""
