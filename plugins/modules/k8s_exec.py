"""The documentation and options of the k8s_exec module."""

DOCUMENTATION = r"""
module: k8s_exec
short_description: Run a command in a container
description:
  - Runs one program in a running container, once, with no shell and no terminal.
  - An exit code other than 0 fails the task, unless C(failed_when) says otherwise.
  - Check mode skips the task. Each of stdout and stderr may have 128 MiB in the result. O(stdout_file) has no limit.
author: The kubeplay maintainers
notes:
  - The role needs C(get) or C(create) on C(pods/exec), where the server asks no more. Without C(get) on C(pods), name
    the container unless the pod has only one.
  - A command tries a WebSocket and then SPDY, as kubectl does. A WebSocket's handshake starts the command, so SPDY is
    tried only after a rejection, which a 500, 502, 503 or 504 does not prove. Where only version 4 of the WebSocket
    protocol gets through, as may be before Kubernetes 1.30, O(stdin) needs C(sh) and C(dd) in the image.
  - A command has ended only when the server sends its exit status. A stream that closes without one, or answers no
    ping for a minute, fails the task, and the command may have run. With more than 32 KiB of input the limit is four
    hours, since a ping waits behind input that the command has yet to read.
  - containerd may never report the end of a command that leaves much input unread. So with more than 32 KiB of
    input, C(sh) starts the command and reads what was already sent. In an image with no C(sh) or C(cat), set
    O(timeout).
  - That C(sh) may drop environment variables whose names hold a dot or a hyphen, as Debian's does. The input ends when
    the command does, so a process that it leaves in the background does not get the rest.
  - Over a WebSocket, an API server that loses its connection to the node reports success. So a task with O(stdin_file)
    or O(stdout_file) takes the exit status from the node over SPDY, or has C(sh) mark the command's end. Only where
    SPDY does not get through and the image has no C(sh) is the server's report all there is.
  - A command whose connection is lost, or whose task times out, sees the end of its input early. Restore a database
    in one transaction, or from a format that shows a cut.
  - Bytes that are not UTF-8 in the result become U+FFFD, with a warning.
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
      - Run the command in every pod of O(workload) or O(label_selectors), ready or not, eight at a time. Pods that have
        ended or are being deleted are left out.
      - The task first waits up to O(wait_timeout) until the container runs in every pod, and one pod is ready. For pods
        that will not be ready, set O(wait_timeout=0).
      - A pod that cannot be reached, or whose command fails, fails the task and is named. It stops no other. The pods
        share the limit on output equally.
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
  stdin_file:
    description:
      - A file on the task's host, of any size, to stream to the command's standard input byte for byte. It cannot be
        combined with O(stdin). With O(all_pods), each pod gets all of it.
      - On the controller, a relative path is looked for as for C(copy), and a vaulted file is decrypted in memory.
        A name that fits both such a file and another next to the playbook is rejected.
      - The task fails if the file changes while it is read.
    type: path
    version_added: 0.3.0
  stdout_file:
    description:
      - A file on the task's host to stream the command's standard output to, byte for byte and of any size. RV(stdout)
        is then empty. It cannot be combined with O(all_pods).
      - The file is replaced in one step, and only if the exit code is 0, whatever C(failed_when) says. It belongs to
        the task's user, and has mode 0600.
      - Its directory must exist. A directory, a symbolic link, a pipe or a device is rejected before the command runs.
      - A relative path starts in the playbook's directory, or on a remote host in the login's home.
    type: path
    version_added: 0.3.0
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

- name: Dump the database
  kubeplay.core.k8s_exec:
    namespace: shop
    pod: db-0
    command: pg_dump --format custom shop
    stdout_file: shop.dump

- name: Restore it in another
  kubeplay.core.k8s_exec:
    namespace: staging
    pod: db-0
    command: pg_restore --single-transaction --dbname shop
    stdin_file: shop.dump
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
stdout_size:
  description: The size of O(stdout_file) in bytes.
  returned: when the file was replaced
  type: int
  sample: 524288000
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
changes:
  description: The pod, if O(debug_image) added a container to it, as for M(kubeplay.core.k8s).
  returned: always
  type: list
  elements: dict
  sample:
    - {cluster: prod, server: "https://prod.example.com",
       action: update, apiVersion: v1, kind: Pod, namespace: shop, name: web-0}
unknown:
  description: A note that the command runs. It does not quote the command.
  returned: in check mode
  type: list
  elements: str
  sample: ["A command runs in Pod shop/web-0."]
"""
