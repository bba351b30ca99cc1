"""Options of the inventory plugin, under both of its names."""


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  plugin:
    description:
      - V(kubeplay.core.k8s).
      - After C(kubeplay install --drop-in), also V(kubernetes.core.k8s), V(community.kubernetes.k8s), V(k8s),
        V(community.okd.openshift) or V(openshift).
    type: str
    required: true
  connections:
    description:
      - The clusters to list, as a list of dicts. By default, every namespace of the default kubeconfig's cluster.
      - C(name) names the cluster's group, and C(namespaces) lists the namespaces to read.
      - C(kubeconfig), C(context), C(host), C(api_key), C(username), C(password), C(client_cert), C(client_key),
        C(ca_cert) and C(validate_certs) are those of M(kubeplay.core.k8s_info), with the same aliases and variables.
    type: raw
  label_selectors:
    description: Label selectors, all of which a pod or a service must match.
    type: list
    elements: str
    default: []
  field_selectors:
    description: Field selectors, all of which a pod must match. They do not apply to services.
    type: list
    elements: str
    default: []
"""
