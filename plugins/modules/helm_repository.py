"""The documentation and options of the helm_repository module."""

DOCUMENTATION = r"""
module: helm_repository
short_description: Add or remove a Helm chart repository
description:
  - Keeps the repository in Helm's own list, E(HELM_REPOSITORY_CONFIG), and its index in E(HELM_REPOSITORY_CACHE).
  - A repository is added or changed only once its index has been fetched. Check mode asks no server.
  - Tasks that run at the same time keep each other's changes.
  - No cluster is needed. The cluster's options are accepted so that the C(helm) action group can set them.
author: The kubeplay maintainers
attributes:
  check_mode:
    support: full
  diff_mode:
    support: full
extends_documentation_fragment:
  - kubeplay.core.attributes
  - kubeplay.core.helm
  - kubeplay.core.helm_cluster
options:
  repo_name:
    description: The repository's name, as in a chart reference C(NAME/CHART).
    type: str
    required: true
    aliases: [name]
  repo_url:
    description:
      - The repository's URL, which O(repo_state=present) needs. A trailing slash makes no difference.
      - A known name with another URL is a failure, unless O(force_update) is set.
    type: str
    aliases: [url]
  repo_state:
    description: Whether the repository should be listed.
    type: str
    default: present
    choices: [present, absent]
    aliases: [state]
  repo_username:
    description: The user for basic authentication. Without one, a known repository keeps its credentials.
    type: str
    aliases: [username]
  repo_password:
    description: The user's password. Helm keeps it in its list, which only the owner may read.
    type: str
    aliases: [password]
  pass_credentials:
    description: Also send the credentials to other hosts that the index names.
    type: bool
    default: false
  insecure_skip_tls_verify:
    description: Do not verify the repository's certificate. Turning this off again takes O(force_update).
    type: bool
    default: false
    aliases: [skip_tls_certs_check]
  force_update:
    description:
      - Replace a known repository with exactly what the task gives, and fetch its index again.
      - A fresh index alone is not a change.
    type: bool
    default: false
    aliases: [force]
  request_timeout:
    description: Seconds that fetching the index may take.
    type: int
    version_added: 0.1.0
    default: 120
"""

EXAMPLES = r"""
- name: Add the team's charts
  kubeplay.core.helm_repository:
    name: team
    url: https://charts.example.com
    username: deploy
    password: "{{ charts_password }}"

- name: Remove them
  kubeplay.core.helm_repository:
    name: team
    state: absent
"""

RETURN = r"""
repo_name:
  description: The name that was given.
  returned: success
  type: str
  sample: shop
repo_url:
  description: The URL that was given, or null.
  returned: success
  type: str
  sample: https://charts.example.com
command:
  description: The equivalent helm command line, without the password.
  returned: success, or when Helm fails
  type: str
  sample: helm repo add team https://charts.example.com --username=deploy --password ***
stdout:
  description: What Helm would print.
  returned: success, or when Helm fails
  type: str
  sample: '"team" has been added to your repositories'
stderr:
  description: Helm's error, if any.
  returned: success, or when Helm fails
  type: str
  sample: ""
"""
