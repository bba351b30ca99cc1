"""The documentation and options of the openshift_route module."""

DOCUMENTATION = r"""
module: openshift_route
short_description: Expose a Service through an OpenShift Route
description:
  - Creates, updates or deletes one Route, as C(oc expose) and C(oc create route) would.
  - An update leaves what the task does not mention, such as a path or a certificate. O(force=true) removes it.
author: The kubeplay maintainers
notes:
  - The TLS key is masked in diffs and messages, but is part of RV(result). O(wait) lasts until a router has
    admitted the Route, and fails if none does. A router that rejects it beside one that admits it gives a warning.
attributes:
  check_mode:
    support: full
  diff_mode:
    support: full
extends_documentation_fragment:
  - kubeplay.core.attributes
  - kubeplay.core.cluster
  - kubeplay.core.wait
options:
  service:
    description: The Service to expose. O(state=present) needs it.
    type: str
    aliases: [svc]
  namespace:
    description: The namespace of the Service and the Route.
    type: str
    required: true
  name:
    description: The Route's name. By default, the Service's.
    type: str
  state:
    description: Whether the Route should exist.
    type: str
    default: present
    choices: [present, absent]
  force:
    description: Replace a Route that exists, instead of patching it.
    type: bool
    default: false
  labels:
    description: The Route's labels.
    type: dict
  annotations:
    description: The Route's annotations.
    type: dict
  hostname:
    description: The host that the Route answers for. By default, OpenShift makes one up.
    type: str
  path:
    description: The path that the Route answers for.
    type: str
  port:
    description:
      - The name of a Service's port, or the number of a pod's. By default, the Service's first TCP port.
      - With it, the Service need not exist yet.
    type: str
  wildcard_policy:
    description: V(Subdomain) also answers for the siblings of O(hostname).
    type: str
    choices: [Subdomain]
  termination:
    description: Where TLS ends. V(insecure) asks for no TLS.
    type: str
    default: insecure
    choices: [edge, passthrough, reencrypt, insecure]
  tls:
    description: The settings for TLS. They need a O(termination) other than V(insecure).
    type: dict
    suboptions:
      certificate:
        description: The certificate, as PEM.
        type: str
      key:
        description: The certificate's key, as PEM. It is masked in diffs and messages, but is part of RV(result).
        type: str
      ca_certificate:
        description: The certificate's chain, as PEM.
        type: str
      destination_ca_certificate:
        description: What the router trusts the pods by, as PEM. It needs O(termination=reencrypt).
        type: str
      insecure_policy:
        description: What becomes of plain HTTP.
        type: str
        default: disallow
        choices: [allow, redirect, disallow]
"""

EXAMPLES = r"""
- name: Serve the shop over HTTPS
  kubeplay.core.openshift_route:
    service: web
    namespace: shop
    hostname: shop.example.com
    termination: edge
    tls: {insecure_policy: redirect}
"""

RETURN = r"""
result:
  description: The Route as the server has it.
  returned: success
  type: dict
  sample: {apiVersion: route.openshift.io/v1, kind: Route, metadata: {name: web, namespace: shop}}
method:
  description: One of V(create), V(update), V(replace) and V(delete).
  returned: success
  type: str
  sample: update
duration:
  description: Seconds that the wait took.
  returned: when O(wait=true)
  type: int
  sample: 4
changes:
  description: The Route, if it changed, as for M(kubeplay.core.k8s).
  returned: always
  type: list
  elements: dict
  sample:
    - {cluster: prod, server: "https://prod.example.com",
       action: create, apiVersion: route.openshift.io/v1, kind: Route, namespace: shop, name: web}
"""
