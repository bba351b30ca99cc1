"""The documentation and options of the helm_template module."""

DOCUMENTATION = r"""
module: helm_template
short_description: Render a chart's manifests
description:
  - Renders a chart as Helm 3's C(helm template) does, without a cluster unless O(validate=true).
  - It always reports a change.
  - In check mode it renders, fetches and writes nothing.
    Under C(kubeplay plan) it does render, unless it has O(output_dir).
  - Values reach neither a command line nor the disk. The output may have 64 MiB.
author: The kubeplay maintainers
attributes:
  check_mode:
    support: partial
    details: It renders nothing, except under C(kubeplay plan).
  diff_mode:
    support: none
extends_documentation_fragment:
  - kubeplay.core.attributes
  - kubeplay.core.helm
  - kubeplay.core.helm_cluster
  - kubeplay.core.helm_values
options:
  api_versions:
    description: Further APIs for C(.Capabilities.APIVersions), such as V(monitoring.coreos.com/v1).
    type: list
    version_added: 0.2.0
    elements: str
    default: []
  kube_version:
    description: The version in C(.Capabilities.KubeVersion), such as V(1.31.0).
    type: str
    version_added: 0.2.0
  validate:
    description:
      - Take the capabilities from the cluster, and dry-run the objects there. C(lookup) still finds nothing.
      - The options that name a cluster have an effect only with this.
    type: bool
    version_added: 0.2.0
    default: false
  chart_ref:
    description:
      - A directory, an archive, a URL, C(repository/chart), an C(oci://) reference, or a name in O(chart_repo_url).
    type: path
    required: true
  chart_repo_url:
    description: The URL of the chart's repository.
    type: str
  chart_version:
    description: A version or a range. The default is the latest.
    type: str
  dependency_update:
    description: Fetch the chart's dependencies if any is missing.
    type: bool
    default: false
    aliases: [dep_up]
  disable_hook:
    description: Leave hooks out.
    type: bool
    default: false
  include_crds:
    description: Include the chart's C(crds) directory.
    type: bool
    default: false
  insecure_registry:
    description: Don't verify the certificate of the chart's server.
    type: bool
    default: false
  output_dir:
    description: Write the manifests into this directory, and not to RV(stdout).
    type: path
  plain_http:
    description: Reach an OCI registry over HTTP.
    type: bool
    default: false
  release_name:
    description: The release's name in the templates. Helm's default is C(release-name).
    type: str
    aliases: [name]
  release_namespace:
    description: The release's namespace in the templates.
    type: str
  show_only:
    description: Render only these templates, such as C(templates/service.yaml).
    type: list
    elements: str
    default: []
  update_repo_cache:
    description: Fetch the index of each known repository first.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Render a chart
  kubeplay.core.helm_template:
    chart_ref: ./charts/web
    release_name: web
    release_values:
      replicas: 2
  register: rendered

- name: Apply what was rendered
  kubeplay.core.k8s:
    namespace: shop
    definition: "{{ rendered.stdout }}"
"""

RETURN = r"""
command:
  description: The equivalent helm command line, without passwords or values.
  returned: always
  type: str
  sample: helm template ./chart
stdout:
  description: Helm's output.
  returned: always
  type: str
  sample: "---\n# Source: web/templates/service.yaml\napiVersion: v1\nkind: Service\n"
stderr:
  description: Helm's error.
  returned: always
  type: str
  sample: ""
rc:
  description: Helm's exit code.
  returned: always
  type: int
  sample: 0
"""
