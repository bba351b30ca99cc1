"""The documentation and options of the helm_info module."""

DOCUMENTATION = r"""
module: helm_info
short_description: Read a Helm release, or list releases
description:
  - Returns a release's newest revision, with its values, objects, hooks and notes.
  - A missing release is not a failure. The result then has no RV(status).
  - Values and Secrets are returned as they are, so set C(no_log) where they must stay out of the log.
author: The kubeplay maintainers
attributes:
  check_mode:
    support: full
  diff_mode:
    support: N/A
extends_documentation_fragment:
  - kubeplay.core.attributes
  - kubeplay.core.helm
  - kubeplay.core.helm_cluster
options:
  release_name:
    description: The release's name. Without it, the result has RV(releases).
    type: str
    aliases: [name]
  release_namespace:
    description: The release's namespace, which a name needs. Without either, every namespace is listed.
    type: str
    aliases: [namespace]
  release_state:
    description:
      - The states in which the release counts as found. None means V(deployed) and V(failed).
      - The others are V(pending), V(uninstalling), V(uninstalled), V(superseded) and V(all).
        V(superseded) alone finds the newest revision that a later one replaced.
    type: list
    elements: str
    default: []
  get_all_values:
    description: Return the chart's defaults too, and not only the values that were given.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Read a release, even while it is being upgraded
  kubeplay.core.helm_info:
    name: web
    namespace: shop
    release_state: [deployed, failed, pending]
  register: web

- name: List the releases of every namespace
  kubeplay.core.helm_info:
  register: all
"""

RETURN = r"""
releases:
  description: Each release as in RV(status), without its values, objects, hooks and notes.
  returned: without O(release_name)
  type: list
  elements: dict
  sample: [{name: web, namespace: shop, revision: "2", status: deployed, chart: web-1.4.0}]
status:
  description: The release.
  returned: when it is found
  type: dict
  sample: {name: web, namespace: shop, revision: "2", status: deployed, chart: web-1.4.0}
  contains:
    name:
      description: Its name.
      type: str
      sample: web
    namespace:
      description: Its namespace.
      type: str
      sample: shop
    revision:
      description: The revision's number.
      type: str
      sample: "2"
    updated:
      description: When the revision was made.
      type: str
      sample: "2030-01-31 12:00:00 +0000 UTC"
    status:
      description: Its state, such as V(deployed) or V(pending-upgrade).
      type: str
      sample: deployed
    chart:
      description: The chart's name and version, joined by a hyphen.
      type: str
      sample: web-1.4.0
    app_version:
      description: The chart's C(appVersion).
      type: str
      sample: "1.4"
    release_values:
      description: Its values. The key C(values) holds the same.
      type: dict
      sample: {replicas: 2}
    manifest:
      description: The objects that the chart rendered.
      type: list
      elements: dict
      sample: [{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: shop}}]
    hooks:
      description: The hooks that the chart rendered.
      type: list
      elements: dict
      sample: []
    notes:
      description: The chart's notes, as C(helm get notes) prints them.
      type: str
      sample: "NOTES:\nThe shop is open.\n"
"""
