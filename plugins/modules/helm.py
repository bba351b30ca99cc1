"""The documentation and options of the helm module."""

DOCUMENTATION = r"""
module: helm
short_description: Install, upgrade and remove a Helm release
description:
  - Helm is built in, so no helm command or plugin is needed. Releases are stored as Helm stores them.
  - A deployed release is upgraded only if its chart's files, its merged values or its post-renderer's work differ.
    What a template looks up, random values, the time and the revision's number do not count.
  - Check mode renders the chart and dry-runs its objects on the server. A diff shows the manifests' difference,
    with Secrets masked.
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
  - kubeplay.core.helm_values
  - kubeplay.core.helm_writes
options:
  release_name:
    description: The release's name.
    type: str
    required: true
    aliases: [name]
  release_namespace:
    description: The release's namespace.
    type: str
    required: true
    aliases: [namespace]
  release_state:
    description: Whether the release should be installed.
    type: str
    default: present
    choices: [present, absent]
    aliases: [state]
  chart_ref:
    description:
      - A chart's directory, archive, URL or C(oci://) reference, V(repository/name), or a name in O(chart_repo_url).
    type: path
  chart_repo_url:
    description: The URL of the chart's repository.
    type: str
  chart_version:
    description: The chart's version, or a range. By default, the newest.
    type: str
  update_repo_cache:
    description: Update the repositories' indexes first.
    type: bool
    default: false
  dependency_update:
    description: Fetch a local chart's dependencies first, and write its C(Chart.lock).
    type: bool
    default: false
    aliases: [dep_up]
  insecure_skip_tls_verify:
    description: Do not verify the certificate of the chart's server.
    type: bool
    default: false
    aliases: [skip_tls_certs_check]
  plain_http:
    description: Reach an OCI registry without TLS.
    type: bool
    default: false
  post_renderer:
    description: A program that alters the rendered manifests, or the name of such a Helm plugin. It sees no hooks.
    type: str
  reset_values:
    description:
      - Start from the chart's own values, so that a value that the task no longer gives is dropped.
      - If it is left out, O(reuse_values) and O(reset_then_reuse_values) override it.
    type: bool
    default: true
  reuse_values:
    description:
      - Start from the values given last time, over the new chart's defaults.
      - With O(reset_values=false), keep the last revision's chart's defaults too.
    type: bool
  reset_then_reuse_values:
    description: Start from the new chart's defaults and the values given last time.
    type: bool
    default: false
  create_namespace:
    description: Create the namespace when installing. One that exists is left alone.
    type: bool
    default: false
  timeout:
    description: How long each wait and hook may take, such as V(90s). By default, five minutes, which it
      can only lengthen for an uninstall.
    type: str
  wait_timeout:
    description: As O(timeout), for an uninstall or with O(wait). Otherwise it can only lengthen the five minutes.
    type: str
  atomic:
    description: Wait, and undo an install or upgrade that fails.
    type: bool
    default: false
  recover_pending:
    description: Take over a release that has been pending for longer than O(timeout), as an interrupted run leaves it.
    type: bool
    version_added: 0.1.0
    default: false
  install_only:
    description: Leave the release alone if it is installed and has ever been deployed, whatever its chart and values.
    type: bool
    version_added: 0.2.0
    default: false
  drift:
    description:
      - Compare the live objects with the deployed release, in the fields that the chart sets.
      - V(report) returns what differs in RV(drift), with a warning. V(correct) also restores it, and is a change.
      - Both need the permission to patch the objects, for a dry run.
    type: str
    version_added: 0.2.0
    choices: [report, correct]
  take_ownership:
    description:
      Adopt objects that exist and are not the release's.
      With O(crds=update), also overwrite a CRD that is newer or someone else's.
    type: bool
    default: false
  crds:
    description:
      - What to do with the C(crds) directories of the chart and its enabled subcharts.
      - V(install) creates the missing CRDs in an install, as Helm does. Any run warns of a CRD that differs.
      - V(update) creates and updates them on every run, before the chart is rendered. It changes nothing and fails
        if one would drop a stored version, or is newer or someone else's and O(take_ownership) is not set.
      - No CRD is ever deleted or rolled back, also with O(atomic).
    type: str
    version_added: 0.3.0
    choices: [install, update]
    default: install
  skip_crds:
    description: Do not install or compare the chart's C(crds) directory. It cannot be combined with O(crds=update).
    type: bool
    default: false
  skip_schema_validation:
    description: Do not check the values against the chart's schema.
    type: bool
    default: false
  history_max:
    description: How many revisions to keep; 0 keeps all. By default E(HELM_MAX_HISTORY), or 10.
    type: int
  purge:
    description: When removing, also remove the release's history.
    type: bool
    default: true
  replace:
    description: Install again a release that was removed with O(purge=false). That also happens without this option.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Deploy the shop, and undo it if it does not come up
  kubeplay.core.helm:
    name: shop
    namespace: shop
    create_namespace: true
    chart_ref: charts/shop
    values_files: [values/production.yml]
    values:
      image: {tag: "1.5"}
    atomic: true
    timeout: 3m

- name: Remove it
  kubeplay.core.helm:
    name: shop
    namespace: shop
    state: absent
"""

RETURN = r"""
status:
  description:
    - The release's C(name), C(namespace), C(revision), C(status), C(updated), C(chart), C(app_version) and
      C(release_values), or null if there is none. In check mode, the revision that would be made.
  returned: success
  type: dict
  sample: {name: web, namespace: shop, revision: "2", status: deployed, chart: web-1.4.0}
drift:
  description:
    - The objects that differed. Each has C(apiVersion), C(kind), C(namespace), C(name) and C(missing), and in
      C(before) and C(after) the live and the release's fields, with Secrets masked.
  returned: with O(drift)
  type: list
  elements: dict
  sample: [{apiVersion: v1, kind: ConfigMap, namespace: shop, name: web, missing: true}]
changes:
  description:
    - One entry for each object of the release that changed, or in check mode would.
      A failed task lists what it left changed.
    - Its C(action) is V(create), V(update), V(recreate), V(delete) or V(drift).
      Hooks and Helm's stored revisions are not listed.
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
  sample: ["The release shop/web would run its pre-upgrade hooks: Job migrate."]
command:
  description: The helm command that would do the same, without the values.
  returned: always
  type: str
  sample: helm upgrade -i --reset-values web ./chart
stdout:
  description: What the helm command would have printed. C(stderr) has a failure's C(Error:) line.
  returned: always
  type: str
  sample: "NAME: web\nSTATUS: deployed\n"
log:
  description: The last 20 lines from the container that made the wait fail.
  returned: when a wait fails on a container that has crashed, if the role may read its log
  type: str
  sample: "cannot reach the database\n"
"""
