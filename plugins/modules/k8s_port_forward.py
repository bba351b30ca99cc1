"""The documentation and options of the k8s_port_forward module."""

DOCUMENTATION = r"""
module: k8s_port_forward
short_description: Open a local port that leads to a Service or pod
version_added: 0.2.0
description:
  - Listens on C(127.0.0.1) of the task's host, for other modules to connect to. Any user of that host can connect.
  - The port stays open until O(state=absent) or the end of the run. Each connection goes to a pod that is ready then.
  - A task that finds the same forward open is unchanged, and returns its port. Check mode opens none.
author: The kubeplay maintainers
notes:
  - A connection is reset if there is no ready pod within O(wait_timeout).
  - With C(kubeplay run), the run is the script or shell that called it, even from a subshell or through C(timeout).
  - On a remote host, the controller keeps one connection open until the run ends. If that is lost, the port closes.
attributes:
  check_mode:
    support: partial
    details: No port is opened or returned.
  diff_mode:
    support: full
extends_documentation_fragment:
  - kubeplay.core.attributes
  - kubeplay.core.cluster
  - kubeplay.core.port
options:
  local_port:
    description: The port to listen on. By default a free one.
    type: int
  state:
    description:
      - V(absent) closes the forwards to the target that this run opened on this host as this user, with their
        connections. O(port) and O(local_port) narrow that.
    type: str
    default: present
    choices: [present, absent]
"""

EXAMPLES = r"""
- name: Open the database's port
  kubeplay.core.k8s_port_forward:
    namespace: shop
    service: db
    port: 5432
  register: db

- name: Use it
  ansible.builtin.command: psql --host 127.0.0.1 --port {{ db.local_port }} --command vacuum
  changed_when: true
"""

RETURN = r"""
local_port:
  description: The port on C(127.0.0.1).
  returned: when the forward is open
  type: int
  sample: 41237
pod:
  description: The pod that it leads to now.
  returned: with O(state=present)
  type: str
  sample: db-0
"""
