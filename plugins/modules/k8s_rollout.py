"""The documentation and options of the k8s_rollout module."""

DOCUMENTATION = r"""
module: k8s_rollout
short_description: Restart, pause or resume a rollout
description:
  - Does what C(kubectl rollout restart), C(pause) and C(resume) do, and returns the revision history.
  - It needs O(kind), O(namespace), and either O(name) or O(label_selectors). A name that is not found is a failure.
    Selectors that match nothing give a warning, or a failure with O(strict).
  - With O(wait), all the matches are written first, and then awaited under one deadline, changed or not.
    For O(state=paused) the wait ends when the controller has seen the pause, whatever the state of the pods.
  - The user needs C(get) on the kind, or C(list) with selectors, and C(patch). The history takes C(list) on
    C(replicasets) for a Deployment, and on C(controllerrevisions) for the others.
author: The kubeplay maintainers
extends_documentation_fragment:
  - kubeplay.core.cluster
  - kubeplay.core.name
  - kubeplay.core.wait
options:
  state:
    description:
      - V(restarted) replaces the pods of a Deployment, DaemonSet or StatefulSet, as its update strategy allows.
        Every run restarts, even two within one second. A request that is sent again after a lost answer does not.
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
  contains:
    name:
      description: The object's name.
      type: str
    changed:
      description: Whether this task changed it.
      type: bool
    result:
      description: The object as last seen.
      type: dict
    duration:
      description: The seconds spent waiting.
      returned: after a wait
      type: int
    revision:
      description:
        - The number of the revision that has the object's pod template.
        - It is null until the controller has made that revision. After a restart, only O(wait) makes sure of it.
      type: int
    history:
      description: The revisions that the object owns, oldest first.
      returned: unless it could not be read, which gives a warning
      type: list
      elements: dict
      contains:
        revision:
          description: Its number, which C(to_revision) of M(kubeplay.core.k8s_rollback) takes.
          type: int
        name:
          description: The name of its ReplicaSet or ControllerRevision.
          type: str
        current:
          description: Whether it has the object's pod template.
          type: bool
        images:
          description: The images of its containers, without init containers.
          type: list
          elements: str
        change_cause:
          description: Its annotation C(kubernetes.io/change-cause), or empty.
          type: str
        created:
          description: When it was first rolled out, in RFC 3339.
          type: str
log:
  description: The last 20 lines from the container that made the wait fail.
  returned: when a wait fails on a container that has crashed, if the role may read its log
  type: str
"""
