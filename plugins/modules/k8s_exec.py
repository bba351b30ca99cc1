"""The documentation and options of the k8s_exec module."""

DOCUMENTATION = r"""
module: k8s_exec
short_description: Run a command in a container
description:
  - Runs one program in a running container, once, with no shell and no terminal.
  - An exit code other than 0 fails the task, unless C(failed_when) says otherwise.
  - Check mode skips the task. Each of stdout and stderr may have 128 MiB.
author: The kubeplay maintainers
notes:
  - The role needs C(get) or C(create) on C(pods/exec), where the server asks no more. Without C(get) on C(pods), name
    the container unless the pod has only one.
  - A command tries a WebSocket and then SPDY, as kubectl does. A WebSocket's handshake starts the command, so SPDY is
    tried only after a refusal, which a 500, 502, 503 or 504 does not prove. Where only version 4 of the WebSocket
    protocol gets through, as may be before Kubernetes 1.30, O(stdin) needs C(sh) and C(dd) in the image.
  - A command has ended only when the server sends its exit status. A stream that closes without one, or answers no
    ping for a minute, fails the task, and the command may have run.
  - containerd may never report the end of a command that leaves much input unread. So with more than 32 KiB of
    O(stdin), C(sh) starts the command and reads the rest. In an image with no C(sh) or C(cat), set O(timeout).
  - Bytes that are not UTF-8 become U+FFFD, with a warning.
  - With O(debug_image), the target's files are under C(/proc/1/root), unless the pod shares its processes.
attributes:
  check_mode:
    support: none
    details: The task is skipped.
  diff_mode:
    support: none
extends_documentation_fragment:
  - kubeplay.core.attributes
  - kubeplay.core.cluster
  - kubeplay.core.pod
options:
  container:
    description: The container, which may be a running init container. By default, the pod's first.
    type: str
  all_pods:
    description:
      - Run the command in every ready pod of O(workload) or O(label_selectors), eight at a time. One failure fails
        the task, and stops no other. The pods share the limit on output equally.
    type: bool
    version_added: 0.2.0
    default: false
  command:
    description: The program and its arguments, split by quotes as a shell would. Give this or O(argv).
    type: str
  argv:
    description: The program and its arguments as a list, which needs no quoting.
    type: list
    version_added: 0.1.0
    elements: str
  stdin:
    description:
      - Text for the command's standard input, exactly as given.
      - Pass secrets here, since arguments are part of the request's URL, which audit logs keep.
    type: str
    version_added: 0.1.0
  timeout:
    description: Seconds after which the task fails; 0 means no limit. Kubernetes may leave the command running.
    type: int
    version_added: 0.1.0
    default: 0
"""

EXAMPLES = r"""
- name: Ask the database whether it is up
  kubeplay.core.k8s_exec:
    namespace: shop
    pod: db-0
    command: pg_isready --timeout 5
  register: probe
  changed_when: false
  failed_when: probe.rc > 1

- name: Reload every web server
  kubeplay.core.k8s_exec:
    namespace: shop
    workload: deployment/web
    all_pods: true
    command: nginx -s reload

- name: Feed it a script
  kubeplay.core.k8s_exec:
    namespace: shop
    pod: db-0
    argv: [psql, --dbname, shop]
    stdin: "{{ lookup('file', 'migrate.sql') }}"
    timeout: 300
"""

RETURN = r"""
rc:
  description: The command's exit code. C(return_code) is the same.
  returned: when the command ended
  type: int
  sample: 0
stdout:
  description: Its standard output. C(stdout_lines) has it as a list.
  returned: when the command was tried
  type: str
  sample: "accepting connections\n"
stderr:
  description: Its standard error. C(stderr_lines) has it as a list.
  returned: when the command was tried
  type: str
  sample: ""
pod:
  description: The pod that was chosen.
  returned: with O(workload) or O(label_selectors)
  type: str
  sample: web-5d9c7b6f4-x2x7k
pods:
  description: For each pod by name, its C(pod), C(failed), C(rc), C(stdout) and C(stderr), and C(msg) if it failed.
  returned: with O(all_pods)
  type: list
  elements: dict
  sample: [{pod: web-0, failed: false, rc: 0, stdout: "ok\n", stderr: ""}]
"""
