"""The documentation and options of the k8s_cp module."""

DOCUMENTATION = r"""
module: k8s_cp
short_description: Copy files and directories into and out of a container
description:
  - Copies a file, a directory or some text. The copy is streamed and verified, and replaces the old file only when it
    is whole. What is already the same is left alone.
  - Into an existing directory the source goes under its own name. Otherwise the destination is its new name, and
    missing parents are made. A source that ends in C(/) stands for what the directory holds.
  - The image needs C(sh) and C(cat). A directory also needs C(tar), C(mkdir), C(mv), C(rm) and C(chmod).
    For an image without them, set O(debug_image).
  - Check mode compares and writes nothing. A diff lists paths, sizes and modes, and never content.
author: The kubeplay maintainers
notes:
  - A copy that fails, times out or is cancelled leaves no process in the container.
  - With O(debug_image) in a C(hostPID) pod, the task fails if the container's main process has moved to the node's
    files, as with C(nsenter) or C(chroot).
  - As with C(cp -r), a directory copied twice to a new name ends up inside its first copy. Write C(site/) for a task
    that can be repeated.
  - Directories are merged, and nothing is deleted. A file never replaces a directory, nor a directory a file or a link;
    the task fails before it writes. A link that is the source itself, or the local destination, is followed. Links
    inside a directory stay links, and devices, sockets and pipes are left out with a warning. Vaulted files inside a
    directory are copied as they are.
  - Modes are kept. Coming out, setuid, setgid and sticky bits are dropped, and everything belongs to you. Going in,
    numeric owners are kept if the container's user may set them. An owner alone is not a change.
  - Files are compared by size, and then by C(sha256sum) in the container, or by reading them back. A directory that
    comes out is always read in full, and only what differs is written.
  - A copy goes to a hidden C(.kubeplay-*) name at its destination, so the disk needs room for old and new together.
    It is put in place only when its bytes are counted. After a failure the old files are whole, but parent directories
    that were made stay, and so does the hidden copy if the container or the engine was killed.
  - Each file is replaced in one step, but a directory is not, and nor is a file on another volume than its directory. A
    file that is a mount of its own, such as C(/etc/hosts), can't be replaced.
  - A copy that moves nothing for ten times O(request_timeout) fails. Raise that for a file that takes longer to hash.
  - From a directory, an unreadable C(lost+found) directory and files that vanish meanwhile are left out, with a
    warning. Any other file that can't be read fails the task with nothing changed, and so does one that GNU tar finds
    changed while it reads.
  - An archive from a pod is not trusted. An entry that leads outside the destination fails the task with nothing
    changed.
  - In an image without C(mv), the verified copy is written over the old file, so a reader or a full disk may find it
    half written, and two copies to one path must not run at once. Without C(rm), an empty hidden file may stay.
    Without C(mkdir), the directory must exist. Without C(chmod), the mode may be wrong, with a warning. Without
    C(stat), a difference in mode alone is not seen.
  - With O(debug_image), every link in O(remote_path) is followed as the target would follow it. The files of a
    process that has changed its user since it started can't be reached.
attributes:
  check_mode:
    support: full
  diff_mode:
    support: partial
    details: It lists the first 200 paths that change, and never content.
extends_documentation_fragment:
  - kubeplay.core.attributes
  - kubeplay.core.cluster
  - kubeplay.core.pod
options:
  container:
    description: The container. It may be left out if the pod has only one.
    type: str
  state:
    description: The direction of the copy.
    type: str
    default: to_pod
    choices: [to_pod, from_pod]
  remote_path:
    description: The file or directory in the container. A relative path starts at its working directory.
    type: path
    required: true
  local_path:
    description:
      - The file or directory on the controller.
      - With O(state=to_pod) it is also looked for in the C(files) directory of the role and the playbook, and a vaulted
        file is decrypted in memory.
    type: path
  content:
    description:
      - Text to write to O(remote_path), in place of O(local_path). No newline is added.
      - A new file gets the mode C(0600), and an old one keeps its own.
    type: str
  copy_timeout:
    description:
      - The seconds that the whole copy may take, in either direction, comparing included.
      - Without it, a copy may take as long as it keeps moving.
    type: int
    version_added: 0.3.0
  mode:
    description: The mode of every file that is copied, but of no directory, as octal digits in quotes, such as
      C("0644").
    type: raw
    version_added: 0.1.0
  no_preserve:
    description:
      - Don't copy modes and owners. An old file keeps its mode, and the umask cuts down a new one's.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Write a setting
  kubeplay.core.k8s_cp:
    namespace: shop
    pod: web-0
    content: "workers = 4\n"
    remote_path: /etc/shop/workers.conf
    mode: "0644"

- name: Copy what a directory holds
  kubeplay.core.k8s_cp:
    namespace: shop
    pod: web-0
    local_path: site/
    remote_path: /srv/www

- name: Fetch the reports
  kubeplay.core.k8s_cp:
    namespace: shop
    pod: web-0
    container: app
    state: from_pod
    remote_path: /var/reports/
    local_path: reports
"""

RETURN = r"""
result:
  description: A sentence that names the source and the destination.
  returned: success
  type: str
  sample: site/ successfully copied into remote Pod into /srv/www
pod:
  description: The pod that was chosen.
  returned: with O(workload) or O(label_selectors)
  type: str
  sample: web-5d9c7b6f4-x2x7k
changes:
  description: The pod, if O(debug_image) added a container to it, as for M(kubeplay.core.k8s).
  returned: always
  type: list
  elements: dict
  sample:
    - {cluster: prod, server: "https://prod.example.com",
       action: update, apiVersion: v1, kind: Pod, namespace: shop, name: web-0}
unknown:
  description: A note that files are copied.
  returned: in check mode, if a file would change or could not be compared
  type: list
  elements: str
  sample: ["Files are copied to Pod shop/web-0."]
"""
