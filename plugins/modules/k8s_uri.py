"""The documentation and options of the k8s_uri module."""

DOCUMENTATION = r"""
module: k8s_uri
short_description: Make an HTTP request to a Service or pod
version_added: 0.2.0
description:
  - Makes one request through a port-forward, so every header arrives, C(Authorization) too. It is never sent twice.
  - A redirect is followed only for GET and HEAD, within the same target, up to ten times. Any other is the response.
  - The response may have 64 MiB. As with M(ansible.builtin.uri), the task is never changed, and check mode skips it.
author: The kubeplay maintainers
attributes:
  check_mode:
    support: none
    details: The task is skipped.
  diff_mode:
    support: N/A
extends_documentation_fragment:
  - kubeplay.core.attributes
  - kubeplay.core.cluster
  - kubeplay.core.port
options:
  path:
    description:
      - The path, with any query. It is sent as written, with its escapes, double slashes and dot segments.
        Only what a URL cannot hold, such as a space or an accent, is escaped.
      - Write C(#) as C(%23), and a C(%) that starts no escape as C(%25).
    type: str
    default: /
  method:
    description: The HTTP method.
    type: str
    default: GET
  headers:
    description: The request's headers. C(Host) is by default C(SERVICE.NAMESPACE.svc), or C(localhost) for a pod.
    type: dict
  body:
    description: The request's body. Text is sent as it is, and anything else as O(body_format) says.
    type: raw
  body_format:
    description: How to encode O(body). V(json) and V(form-urlencoded) also set C(Content-Type).
    type: str
    default: raw
    choices: [raw, json, form-urlencoded]
  status_code:
    description: The statuses that count as success.
    type: list
    elements: int
    default: [200]
  return_content:
    description: Return the response's body as RV(content).
    type: bool
    default: false
  timeout:
    description: Seconds for the request, its redirects and the whole response.
    type: int
    default: 30
  scheme:
    description: Whether the port speaks TLS.
    type: str
    default: http
    choices: [http, https]
  tls:
    description: How to check the target's certificate. O(ca_cert) and O(validate_certs) are for the cluster's.
    type: dict
    suboptions:
      ca_cert:
        description: The CA's certificate in PEM, or the path of its file. By default the system's are trusted.
        type: path
      server_name:
        description: The name that the certificate must have. By default C(SERVICE.NAMESPACE.svc) or C(localhost).
        type: str
      validate_certs:
        description: Whether to check it at all.
        type: bool
        default: true
"""

EXAMPLES = r"""
- name: Wait until the shop is healthy
  kubeplay.core.k8s_uri:
    namespace: shop
    service: web
    path: /health
  register: health
  until: health.status == 200

- name: Add a user
  kubeplay.core.k8s_uri:
    namespace: shop
    service: web
    port: admin
    path: /api/users
    method: POST
    headers:
      Authorization: "Bearer {{ admin_token }}"
    body: {name: courier}
    body_format: json
    status_code: [201, 409]
  register: added
  changed_when: added.status == 201
"""

RETURN = r"""
status:
  description: The response's status, or -1 if none came. Each header is a key too, such as C(content_type).
  returned: when the request was tried
  type: int
  sample: 200
content:
  description: The response's body.
  returned: with O(return_content)
  type: str
  sample: ok
json:
  description:
    - The body as data.
    - An integer of more than 4300 digits, a number beyond the range of a float, and what is nested more than 100 levels
      deep are given as JSON text, with a warning. Ansible cannot hold them.
  returned: when the response is JSON, and says so
  type: raw
  sample: {healthy: true}
url:
  description: The address that responded, with its query masked. C(redirected) says whether a redirect led there.
  returned: when a response came
  type: str
  sample: http://web.shop.svc/health
elapsed:
  description: Whole seconds that the request took.
  returned: when a response came
  type: int
  sample: 0
pod:
  description: The pod that was asked.
  returned: when one was found
  type: str
  sample: web-5d9c7b6f4-x2x7k
unknown:
  description: A note that the request is sent. It does not quote the path or the body.
  returned: in check mode, unless O(method) is V(GET) or V(HEAD)
  type: list
  elements: str
  sample: ["A POST request is sent to Service shop/web."]
"""
