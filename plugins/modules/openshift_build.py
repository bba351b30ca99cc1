"""The documentation and options of the openshift_build module."""

DOCUMENTATION = r"""
module: openshift_build
short_description: Start, cancel or restart an OpenShift build
description:
  - Does the work of C(oc start-build) and C(oc cancel-build). Each start makes a new build, so it is always a change.
  - A start whose response is lost is not sent again. The task fails, and says that the build may have started.
  - Check mode only reads, and does not wait.
author: The kubeplay maintainers
attributes:
  check_mode:
    support: full
  diff_mode:
    support: full
extends_documentation_fragment:
  - kubeplay.core.attributes
  - kubeplay.core.cluster
options:
  state:
    description:
      - V(started) makes a build from the config, or a copy of the build.
      - V(cancelled) stops the build, or all of the config's. One that has ended or is missing is not a failure.
      - V(restarted) cancels, and then starts one build, also if there was nothing to cancel.
    type: str
    choices: [started, cancelled, restarted]
    default: started
  namespace:
    description: The namespace of the build or the config.
    type: str
    required: true
  build_config_name:
    description: The BuildConfig. Give this or O(build_name).
    type: str
  build_name:
    description: The Build. Give this or O(build_config_name).
    type: str
  build_phases:
    description: Cancel only builds in these phases. By default, in all three.
    type: list
    elements: str
    choices: [New, Pending, Running]
    default: []
  env_vars:
    description: Environment variables for the new build. They are stored in the Build, and so are in the result.
    type: list
    elements: dict
    suboptions:
      name:
        description: The variable's name.
        type: str
        required: true
      value:
        description: Its value.
        type: str
        required: true
  build_args:
    description: Values for the Dockerfile's C(ARG) lines, in a Docker build.
    type: list
    elements: dict
    suboptions:
      name:
        description: The argument's name.
        type: str
        required: true
      value:
        description: Its value.
        type: str
        required: true
  commit:
    description: The Git commit to build.
    type: str
  no_cache:
    description: Whether a Docker build does without cached layers. By default, as its source says.
    type: bool
  incremental:
    description: Whether a Source build reuses what the last one made. By default, as its source says.
    type: bool
  wait:
    description:
      - Wait until the new build has ended, and fail unless it is complete.
      - With O(state=cancelled), wait until the builds have stopped.
    type: bool
    default: false
  wait_timeout:
    description: The limit on the wait, in seconds. The build goes on after it.
    type: int
    default: 120
  wait_sleep:
    description: Seconds between reads, where the role may not watch builds.
    type: int
    default: 5
"""

EXAMPLES = r"""
- name: Build a commit, and wait for the image
  kubeplay.core.openshift_build:
    namespace: shop
    build_config_name: web
    commit: 4f2a9c1
    wait: true
    wait_timeout: 900

- name: Empty the queue, but let a running build finish
  kubeplay.core.openshift_build:
    namespace: shop
    build_config_name: web
    state: cancelled
    build_phases: [New, Pending]
"""

RETURN = r"""
builds:
  description:
    - The Build that was started, or with O(state=cancelled) those that this task cancelled, as last seen.
    - A start in check mode returns none.
  returned: success, or when a request or the wait failed
  type: list
  elements: dict
  sample: [{apiVersion: build.openshift.io/v1, kind: Build, metadata: {name: web-7, namespace: shop}}]
changes:
  description: The Builds that were cancelled or started, as for M(kubeplay.core.k8s).
  returned: always
  type: list
  elements: dict
  sample:
    - {cluster: prod, server: "https://prod.example.com",
       action: create, apiVersion: build.openshift.io/v1, kind: Build, namespace: shop, name: web-2}
unknown:
  description: A note that a build runs.
  returned: in check mode, if a build would start
  type: list
  elements: str
  sample: ["A build of BuildConfig shop/web runs, and may push an image and start deployments."]
"""
