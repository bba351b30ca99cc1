"""The documentation and options of the k8s_rollout module."""

DOCUMENTATION = r"""
module: k8s_rollout
short_description: Restart, pause or resume a rollout
version_added: 0.1.0
description:
  - Does what C(kubectl rollout restart), C(pause) and C(resume) do, and returns the revision history.
  - It needs O(kind), O(namespace), and either O(name) or O(label_selectors). A name that is not found is a failure.
    Selectors that match nothing fail the task.
  - With O(wait), all the matches are written first, and then awaited under one deadline, changed or not.
    For O(state=paused) the wait ends when the controller has seen the pause, whatever the state of the pods.
  - The user needs C(get) on the kind, or C(list) with selectors, and C(patch). The history takes C(list) on
    C(replicasets) for a Deployment, and on C(controllerrevisions) for the others.
author: The kubeplay maintainers
notes:
  - A restart sets kubectl's annotation C(kubectl.kubernetes.io/restartedAt), so every run restarts, and so does each
    of Ansible's C(retries). A lost response never restarts twice.
  - A paused Deployment is not restarted. Under C(OnDelete) or a partition, Kubernetes keeps some pods, and the task
    warns.
attributes:
  check_mode:
    support: full
  diff_mode:
    support: full
extends_documentation_fragment:
  - kubeplay.core.attributes
  - kubeplay.core.cluster
  - kubeplay.core.name
  - kubeplay.core.wait
options:
  state:
    description:
      - V(restarted) replaces the pods of a Deployment, DaemonSet or StatefulSet, as its update strategy allows.
        Every run restarts, even two within one second. A request that is sent again after a lost response does not.
        If a match is paused, the task fails before any write.
      - V(paused) keeps a Deployment from rolling out changes, and V(resumed) lets it go on. A second run changes
        nothing. Kubernetes pauses no other kind.
    type: str
    required: true
    choices: [restarted, paused, resumed]
  label_selectors:
    description: Label selectors that must all match, in place of O(name).
    type: list
    elements: str
    default: []
seealso:
  - module: kubeplay.core.k8s_rollback
"""

EXAMPLES = r"""
- name: Restart a Deployment, and wait for its new pods
  kubeplay.core.k8s_rollout:
    kind: Deployment
    name: web
    namespace: shop
    state: restarted
    wait: true

- name: Hold the shop's rollouts while several changes are made
  kubeplay.core.k8s_rollout:
    kind: Deployment
    namespace: shop
    label_selectors: [app.kubernetes.io/part-of=shop]
    state: paused

- name: Roll those changes out together
  kubeplay.core.k8s_rollout:
    kind: Deployment
    namespace: shop
    label_selectors: [app.kubernetes.io/part-of=shop]
    state: resumed
    wait: true
"""

RETURN = r"""
rollouts:
  description: An entry for each object, up to the first whose write failed.
  returned: success, or when a write or the wait failed
  type: list
  elements: dict
  sample: [{name: web, changed: true, revision: 3}]
  contains:
    name:
      description: The object's name.
      type: str
      sample: web
    changed:
      description: Whether this task changed it.
      type: bool
      sample: true
    result:
      description: The object as last seen.
      type: dict
      sample: {apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: shop}}
    duration:
      description: The seconds spent waiting.
      returned: after a wait
      type: int
      sample: 4
    revision:
      description:
        - The number of the revision that has the object's pod template.
        - It is null until the controller has made that revision. After a restart, only O(wait) makes sure of it.
      type: int
      sample: 3
    history:
      description: The revisions that the object owns, oldest first.
      returned: unless it could not be read, which gives a warning
      type: list
      elements: dict
      sample: [{revision: 3, current: true}]
      contains:
        revision:
          description: Its number, which C(to_revision) of M(kubeplay.core.k8s_rollback) takes.
          type: int
          sample: 3
        name:
          description: The name of its ReplicaSet or ControllerRevision.
          type: str
          sample: web-5d9c7b6f4
        current:
          description: Whether it has the object's pod template.
          type: bool
          sample: true
        images:
          description: The images of its containers, without init containers.
          type: list
          elements: str
          sample: ["example.com/shop:1.4"]
        change_cause:
          description: Its annotation C(kubernetes.io/change-cause), or empty.
          type: str
          sample: Release 1.4
        created:
          description: When it was first rolled out, in RFC 3339.
          type: str
          sample: "2030-01-31T12:00:00Z"
log:
  description: The last 20 lines from the container that made the wait fail.
  returned: when a wait fails on a container that has crashed, if the role may read its log
  type: str
  sample: "cannot reach the database\n"
changes:
  description: The workloads that changed, as for M(kubeplay.core.k8s).
  returned: always
  type: list
  elements: dict
  sample:
    - {cluster: prod, server: "https://prod.example.com",
       action: update, apiVersion: apps/v1, kind: Deployment, namespace: shop, name: web}
"""
