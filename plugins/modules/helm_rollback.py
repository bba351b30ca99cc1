"""The documentation and options of the helm_rollback module."""

DOCUMENTATION = r"""
module: helm_rollback
short_description: Roll a Helm release back
version_added: 0.1.0
description:
  - Deploys the chart, values and objects of an earlier revision, as a new revision.
  - Without O(revision) each run goes to the revision before the newest, so a second run undoes the first.
  - It also frees a release that an interrupted run left pending. Make sure that nothing is still at work on it.
  - A diff shows the objects that change, with Secrets masked.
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
  - kubeplay.core.helm_writes
options:
  release_name:
    description: The release's name. A missing release is a failure.
    type: str
    required: true
    aliases: [name]
  release_namespace:
    description: The release's namespace.
    type: str
    required: true
    aliases: [namespace]
  revision:
    description:
      - The revision to restore, as C(helm history) numbers them. V(0) means the previous one.
      - A release that is deployed with a named revision's content is unchanged.
    type: int
  timeout:
    description: How long the wait, and each hook, may take, such as V(90s).
    type: str
    default: 5m
  history_max:
    description: How many revisions to keep. V(0) keeps all.
    type: int
    default: 10
"""

EXAMPLES = r"""
- name: Undo the last upgrade
  kubeplay.core.helm_rollback:
    name: web
    namespace: shop
    wait: true

- name: Bring a release to a revision that is known to work
  kubeplay.core.helm_rollback:
    name: web
    namespace: shop
    revision: 4
"""

RETURN = r"""
status:
  description: The release afterwards, as M(kubeplay.core.helm_info) gives it, without its manifest, hooks and notes.
  returned: success
  type: dict
  sample: {name: web, namespace: shop, revision: "2", status: deployed, chart: web-1.4.0}
changes:
  description:
    - One entry for each object of the release that changed, or in check mode would.
      A failed task lists what it left changed.
    - Its C(action) is V(create), V(update) or V(delete). Hooks and Helm's stored revisions are not listed.
    - If the release changes and none of its objects does, the one entry has the C(kind) V(Release).
    - In diff mode, C(diff) holds the hunks of a unified diff of the object's YAML.
  returned: always
  type: list
  elements: dict
  sample:
    - {cluster: prod, server: "https://prod.example.com",
       action: update, apiVersion: apps/v1, kind: Deployment, namespace: shop, name: web}
unknown:
  description: What C(changes) cannot show, such as a hook that would run.
  returned: in check mode, when there is any
  type: list
  elements: str
  sample: ["The release shop/web would run its pre-rollback hooks: Job migrate."]
command:
  description: The helm command that names the same release and revision.
  returned: unless an option is wrong
  type: str
  sample: helm rollback web 1
stdout:
  description: Helm's report of the new revision.
  returned: unless an option is wrong
  type: str
  sample: "NAME: web\nREVISION: 3\n"
stderr:
  description: Helm's error.
  returned: unless an option is wrong
  type: str
  sample: ""
"""
