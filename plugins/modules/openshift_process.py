"""The documentation and options of the openshift_process module."""

DOCUMENTATION = r"""
module: openshift_process
short_description: Render an OpenShift Template, and create or delete its objects
description:
  - Has the cluster fill in a Template's parameters, as C(oc process) does.
  - A parameter that the Template generates gets a new value in each run, unless the task gives it one.
author: The kubeplay maintainers
notes:
  - An unknown parameter warns, or fails with O(strict). In O(parameter_file), C($) is plain text.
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
  name:
    description: The name of a Template in the cluster. It needs O(namespace).
    type: str
  resource_definition:
    description: The Template, as a dict or as YAML.
    type: raw
    aliases: [definition, inline]
  src:
    description:
      - The path or URL of a file that holds the Template.
      - A relative path is also searched in the role's C(files) directory. The file may be vaulted.
    type: path
  namespace:
    description:
      - Where the Template is found and processed.
      - Without it, or without permission there, the first that allows it of the Template's own namespace,
        O(namespace_target), the context's and V(default) is used for processing.
    type: str
  namespace_target:
    description: The namespace of the objects that name none, for V(present) and V(absent).
    type: str
  parameters:
    description: Values for the Template's parameters. What is not a string is passed as JSON.
    type: dict
  parameter_file:
    description:
      - The path of a file of C(NAME=value) lines, with further values. It is found as O(src) is, and may be vaulted.
      - A line that starts with C(#) is a comment. A value in quotes may span lines. C($) is plain text.
      - A backslash at the end of a line joins the next one to it with a space, except in single quotes.
    type: str
  state:
    description: V(rendered) only returns the objects. V(present) creates or patches them, and V(absent) deletes them.
    type: str
    default: rendered
    choices: [present, absent, rendered]
"""

EXAMPLES = r"""
- name: Install from a Template in the cluster
  kubeplay.core.openshift_process:
    name: nginx-example
    namespace: openshift
    namespace_target: shop
    parameters: {NAME: web}
    state: present

- name: Render a file
  kubeplay.core.openshift_process:
    src: shop.yml
    parameter_file: production.env
  register: rendered
"""

RETURN = r"""
resources:
  description: The rendered objects.
  returned: when O(state=rendered)
  type: list
  elements: dict
  sample: [{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: shop}}]
message:
  description: The Template's message, with its parameters filled in.
  returned: when O(state=rendered)
  type: str
  sample: The shop is at web.example.com.
result:
  description: What M(kubeplay.core.k8s) returns for the objects.
  returned: when O(state) is V(present) or V(absent)
  type: dict
  sample: {apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: shop}}
changes:
  description: The objects that changed, as for M(kubeplay.core.k8s).
  returned: always
  type: list
  elements: dict
  sample:
    - {cluster: prod, server: "https://prod.example.com",
       action: update, apiVersion: apps/v1, kind: Deployment, namespace: shop, name: web}
"""
