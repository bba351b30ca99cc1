"""The documentation and options of the kubeconfig module."""

DOCUMENTATION = r"""
module: kubeconfig
short_description: Read or edit a kubeconfig file
description:
  - Adds, changes and removes the named clusters, users and contexts of a kubeconfig. With O(path) alone, it only reads.
  - Each entry has a C(name), and may have a C(behavior), which says what happens to an entry of that name in the file.
    V(merge), the default, joins mappings at every depth and replaces lists; V(replace) replaces the entry;
    V(keep) leaves it as it is; V(remove) removes it. All but V(remove) add an entry that is missing.
  - The file is written only when its meaning changes, and then atomically, with mode 0600, through any symbolic link,
    and with any missing directories. Unknown fields and the order of entries are kept; comments and layout are not.
  - A file that cannot be parsed, or is larger than 64 MiB, is left alone. So is one that kubectl could not load after
    the change.
notes:
  - RV(kubeconfig) holds the file's credentials, so that later tasks can use it. Set C(no_log) on the task to keep them
    out of verbose output, loop items and logs. A diff masks every value that might be a credential.
  - Writers take turns by kubectl's lock, the file's name with C(.lock) added. A lock that is older than 30 seconds
    fails the task, and is not removed.
  - Relative paths within the file are not adjusted, either in O(dest) or in RV(kubeconfig).
author: The kubeplay maintainers
attributes:
  check_mode:
    support: full
  diff_mode:
    support: full
extends_documentation_fragment:
  - kubeplay.core.attributes
options:
  path:
    description: The kubeconfig to start from. A missing file counts as an empty one.
    type: str
    required: true
  dest:
    description: The file to write, in place of O(path). Its own content is replaced, not merged.
    type: str
  clusters:
    description: Entries with C(name), C(cluster) and C(behavior).
    type: list
    elements: dict
    default: []
  users:
    description: Entries with C(name), C(user) and C(behavior).
    type: list
    elements: dict
    default: []
  contexts:
    description: Entries with C(name), C(context) and C(behavior).
    type: list
    elements: dict
    default: []
  preferences:
    description: Settings to merge into the file's preferences.
    type: dict
    default: {}
  current_context:
    description: The context to make the current one.
    type: str
"""

EXAMPLES = r"""
- name: Add the staging cluster
  kubeplay.core.kubeconfig:
    path: ~/.kube/config
    clusters:
      - name: staging
        cluster: {server: "https://staging.example.com:6443", certificate-authority: /etc/ssl/staging.pem}
    users:
      - name: deployer
        behavior: replace
        user: {token: "{{ deployer_token }}"}
    contexts:
      - name: staging
        context: {cluster: staging, user: deployer}
    current_context: staging
  no_log: true

- name: Remove a context
  kubeplay.core.kubeconfig:
    path: ~/.kube/config
    contexts: [{name: retired, behavior: remove}]
  no_log: true
"""

RETURN = r"""
kubeconfig:
  description: The whole resulting kubeconfig, credentials included, fit for another task's C(kubeconfig) option.
  returned: success
  type: dict
  sample: {apiVersion: v1, kind: Config, current-context: staging}
dest:
  description: The file that holds the result, or would outside check mode.
  returned: success
  type: str
  sample: /home/dev/.kube/config
"""
