"""The documentation and options of the helm_pull module."""

DOCUMENTATION = r"""
module: helm_pull
short_description: Download a chart
description:
  - Downloads a chart, and can verify and unpack it. Only a chart that arrived whole, and passed any verification,
    reaches O(destination).
  - With an exact O(chart_version) that O(destination) already holds, nothing changes. Otherwise it reports a change.
  - In check mode it fetches nothing. Helm gets ten minutes.
author: The kubeplay maintainers
attributes:
  check_mode:
    support: full
  diff_mode:
    support: none
extends_documentation_fragment:
  - kubeplay.core.attributes
  - kubeplay.core.helm
options:
  chart_ref:
    description: A URL, C(repository/chart), an C(oci://) reference, or a name in O(repo_url).
    type: str
    required: true
  chart_version:
    description: A version or a range. The default is the latest.
    type: str
  chart_devel:
    description: Take pre-releases too.
    type: bool
  destination:
    description: The directory for the chart. It is made if it is missing.
    type: path
    required: true
  force:
    description: Download a chart that is already there. An unpacked chart's directory is replaced as a whole.
    type: bool
    default: false
  untar_chart:
    description:
      - Unpack the chart into a directory of its name. Another O(chart_version) is unpacked over the old one, whose
        other files stay unless O(force=true).
    type: bool
    default: false
  provenance:
    description: Fetch the provenance file too, without verifying it.
    type: bool
    default: false
  verify_chart:
    description:
      - Verify the chart's signature. It is then fetched on every run, and files that differ from the signed ones are
        replaced.
    type: bool
    default: false
  verify_chart_keyring:
    description: The public keys for O(verify_chart). Helm's default is C(~/.gnupg/pubring.gpg).
    type: path
  repo_url:
    description: The URL of the chart's repository.
    type: str
    aliases: [url, chart_repo_url]
  repo_username:
    description: The user's name for the repository or registry.
    type: str
    aliases: [username, chart_repo_username]
  repo_password:
    description: The password of O(repo_username).
    type: str
    aliases: [password, chart_repo_password]
  pass_credentials:
    description: Send the password to other hosts that the repository's index names.
    type: bool
    default: false
  chart_ca_cert:
    description: The CA of the chart's server.
    type: path
  chart_ssl_cert_file:
    description: A client certificate for the chart's server.
    type: path
  chart_ssl_key_file:
    description: The key of O(chart_ssl_cert_file).
    type: path
  skip_tls_certs_check:
    description: Don't verify the certificate of the chart's server.
    type: bool
    default: false
    aliases: [insecure_skip_tls_verify]
  plain_http:
    description: Reach an OCI registry over HTTP.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Download a signed chart
  kubeplay.core.helm_pull:
    chart_ref: web
    repo_url: https://charts.example.com
    chart_version: 1.4.0
    destination: /srv/charts
    verify_chart: true
    verify_chart_keyring: /etc/keys/charts.gpg
"""

RETURN = r"""
msg:
  description: Says that the chart is already there.
  returned: when nothing changed
  type: str
  sample: Chart web version 1.4.0 already exists in destination directory
command:
  description: The equivalent helm command line, without passwords or values.
  returned: always
  type: str
  sample: helm pull shop/web --destination charts
stdout:
  description: Helm's output.
  returned: always
  type: str
  sample: ""
stderr:
  description: Helm's warnings and errors.
  returned: always
  type: str
  sample: ""
rc:
  description: Helm's exit code.
  returned: always
  type: int
  sample: 0
"""
