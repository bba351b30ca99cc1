"""The documentation and options of the k8s_config module."""

DOCUMENTATION = r"""
module: k8s_config
short_description: Make a ConfigMap or Secret from files and literals
version_added: 0.1.0
description:
  - Gives the data that C(kubectl create configmap) or C(kubectl create secret generic) would, and keeps it up to date.
  - The object gets exactly the keys that the task gives. Any other key is removed, whoever added it.
  - Paths are searched in the role's C(files) directory and next to the playbook, and files may be vaulted.
    On a remote host they are that host's, and cannot be vaulted.
  - The values together may hold 1 MiB. A Secret's values are masked in the result, the diff and messages.
author: The kubeplay maintainers
notes:
  - Content stays byte for byte, and in a ConfigMap what is not UTF-8 goes to C(binaryData). A directory's hidden files
    count. In an env file, quotes, outer spaces and a trailing comment are part of the value, with a warning. Quote a
    literal that YAML would alter, such as V(1.10), V(0755) or V(yes).
  - A key that is given twice is rejected. So is an empty list or a source with no key, if the object would lose keys
    or have none. For an empty object, give O(literals) an empty mapping.
  - Remove a label or an annotation with M(kubeplay.core.k8s). A Secret's type cannot change, so delete the Secret
    first.
  - The hash is that of M(kubeplay.core.k8s), but covers binary files too. It is not salted, so whoever sees a
    Secret's name can test guesses of its content.
  - Ansible itself prints a loop's items, so keep secret values out of those.
attributes:
  check_mode:
    support: full
  diff_mode:
    support: full
extends_documentation_fragment:
  - kubeplay.core.attributes
  - kubeplay.core.cluster
options:
  kind:
    description: What to make.
    type: str
    choices: [ConfigMap, Secret]
    default: ConfigMap
  name:
    description: The object's name, before any hash.
    type: str
    required: true
  namespace:
    description: The object's namespace. By default the context's, except for a delete.
    type: str
  type:
    description: A Secret's type. Without it a new Secret is C(Opaque), and one that exists keeps its type.
    type: str
  labels:
    description: Labels to set. Others stay.
    type: dict
  annotations:
    description: Annotations to set. Others stay.
    type: dict
  files:
    description:
      - Each is C(PATH), whose key is the file's name, or C(KEY=PATH). The content is kept byte for byte.
      - A directory is read as O(directory) is.
    type: list
    elements: str
  directory:
    description: A directory, each of whose files becomes a key. Subdirectories and links are left out.
    type: path
  env_files:
    description:
      - Files of C(NAME=VALUE) lines, each of which becomes a key. Quotes are part of the value.
      - A line with only a name takes its value from the task's environment.
    type: list
    elements: path
  literals:
    description: Keys and their values, which are text, whole numbers or booleans.
    type: dict
  generate:
    description:
      - Keys of a Secret that get a random value once, and keep it until it is rotated, also when tasks race.
      - Each key has a mapping, which may hold C(length), from 1 to 4096 and by default 32, and C(characters),
        by default the ASCII letters and digits. Changing these does not alter a value that exists.
      - With C(rotate) set to V(true) in that mapping, each run replaces the key's value with a new one, in one write.
        Set it from a variable, and in a play with several hosts add C(run_once).
      - Read the values with M(kubeplay.core.k8s_info) and C(decode).
    type: dict
    version_added: 0.2.0
  append_hash:
    description: Add a hash of the content to the name, so that new content makes a new object. Old objects stay.
    type: bool
    default: false
  state:
    description: Whether the object should exist. V(absent) needs the content only with O(append_hash).
    type: str
    choices: [present, absent]
    default: present
"""

EXAMPLES = r"""
- name: Store the site's settings, under a name that changes with them
  kubeplay.core.k8s_config:
    namespace: shop
    name: web
    directory: conf.d
    files: [nginx.conf=nginx-production.conf]
    literals: {LOG_LEVEL: info}
    append_hash: true
  register: settings

- name: Store a certificate and its vaulted key
  kubeplay.core.k8s_config:
    kind: Secret
    type: kubernetes.io/tls
    namespace: shop
    name: web-tls
    files: [tls.crt=shop.crt, tls.key=shop.key]

- name: Make a password, and keep it until a run has -e rotate_password=true
  kubeplay.core.k8s_config:
    kind: Secret
    namespace: shop
    name: database
    literals: {username: shop}
    generate:
      password:
        length: 24
        rotate: "{{ rotate_password | default(false) }}"
  register: database
"""

RETURN = r"""
name:
  description: The object's name, with its hash if it has one.
  returned: success
  type: str
  sample: web-5khcd6g5kk
checksum:
  description:
    - A digest of the stored keys and values. In a pod template's annotation, it restarts the pods when those change.
    - A Secret's is a slow hash, like that of a password, since more people can read a pod than its Secrets.
  returned: success, if O(state) is V(present)
  type: str
  sample: sum-6f1c0a9e4b7d2385c1e0f4a6b8d97c32
  version_added: 0.3.0
result:
  description: The object, with a Secret's values masked. For a delete, the server's response.
  returned: success
  type: dict
  sample: {apiVersion: v1, kind: ConfigMap, metadata: {name: web, namespace: shop}}
method:
  description: One of C(create), C(update) and C(delete).
  returned: success
  type: str
  sample: update
changes:
  description: The object, if it changed, as for M(kubeplay.core.k8s).
  returned: always
  type: list
  elements: dict
  sample:
    - {cluster: prod, server: "https://prod.example.com",
       action: update, apiVersion: v1, kind: ConfigMap, namespace: shop, name: web}
"""
