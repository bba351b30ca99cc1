"""The documentation and options of the k8s_cp module."""

DOCUMENTATION = r"""
module: k8s_cp
short_description: Copy files and folders into and out of a container
description:
  - Copies a file, a folder or some text. The copy is streamed and verified, and replaces the old file only when it
    is whole. What is already the same is left alone.
  - Into an existing folder the source goes under its own name. Otherwise the destination is its new name, and
    missing parents are made. A source that ends in C(/) stands for what the folder holds.
  - The image needs C(sh) and C(cat). A folder also needs C(tar), C(mkdir), C(mv), C(rm) and C(chmod).
    For an image without them, set O(debug_image).
  - Check mode compares and writes nothing. A diff lists paths, sizes and modes, and never content.
author: The kubeplay maintainers
extends_documentation_fragment:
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
    description: The file or folder in the container. A relative path starts at its working directory.
    type: path
    required: true
  local_path:
    description:
      - The file or folder on the controller.
      - With O(state=to_pod) it is also looked for in the C(files) folder of the role and the playbook, and a vaulted
        file is decrypted in memory.
    type: path
  content:
    description:
      - Text to write to O(remote_path), in place of O(local_path). No newline is added.
      - A new file gets the mode C(0600), and an old one keeps its own.
    type: str
  mode:
    description: The mode of every file that is copied, but of no folder, as octal digits in quotes, such as C("0644").
    type: raw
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

- name: Copy what a folder holds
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
pod:
  description: The pod that was chosen.
  returned: with O(workload) or O(label_selectors)
  type: str
  sample: web-5d9c7b6f4-x2x7k
"""
