"""The documentation and options of the openshift_import_image module."""

DOCUMENTATION = r"""
module: openshift_import_image
short_description: Import images from a registry into an ImageStream
description:
  - Has the cluster record what a registry's tags point to in an ImageStream, as C(oc import-image) does.
  - The task is changed if a stream is created, or a tag gets another image or policy.
  - It fails if an image cannot be imported, even if the other tags of its repository were.
  - In check mode the cluster asks the registry, and stores nothing.
author: The kubeplay maintainers
notes:
  - It does not change an existing tag's source.
attributes:
  check_mode:
    support: full
  diff_mode:
    support: full
extends_documentation_fragment:
  - kubeplay.core.attributes
  - kubeplay.core.cluster
options:
  namespace:
    description: The ImageStream's namespace.
    type: str
    required: true
  name:
    description: C(STREAM) or C(STREAM:TAG), or a list of them. The default tag is V(latest).
    type: raw
    required: true
  source:
    description: The image or repository to import. By default, the one that the stream or its tag already names.
    type: str
  all:
    description: Import every tag of the repository. If neither task nor stream names one, every tag of the stream.
    type: bool
    default: false
  validate_registry_certs:
    description:
      - V(false) allows a registry with plain HTTP or an invalid certificate, and V(true) forbids it.
      - By default, the stream's annotation and the tag's policy decide.
    type: bool
  reference_policy:
    description: V(local) has pods pull through the cluster's own registry. OpenShift sets it only with a new image.
    type: str
    default: source
    choices: [source, local]
  scheduled:
    description: Have the cluster import the tags again from time to time. A tag that is scheduled stays so.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Follow a release of the shop
  kubeplay.core.openshift_import_image:
    namespace: shop
    name: web:stable
    source: registry.example.com/shop/web:2
    scheduled: true
"""

RETURN = r"""
result:
  description: >-
    The server's ImageStreamImport for each name. In check mode its C(spec.import) is true too, though nothing was
    stored.
  returned: success
  type: list
  elements: dict
  sample: [{apiVersion: image.openshift.io/v1, kind: ImageStreamImport, metadata: {name: web, namespace: shop}}]
changes:
  description: The ImageStreams that changed, as for M(kubeplay.core.k8s).
  returned: always
  type: list
  elements: dict
  sample:
    - {cluster: prod, server: "https://prod.example.com",
       action: update, apiVersion: image.openshift.io/v1, kind: ImageStream, namespace: shop, name: web}
"""
