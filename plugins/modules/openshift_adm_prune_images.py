"""The documentation and options of the openshift_adm_prune_images module."""

DOCUMENTATION = r"""
module: openshift_adm_prune_images
short_description: Remove the images that nothing uses
description:
  - Takes unused images out of image streams, deletes their data in the cluster's registry, and deletes the Images.
  - B(A tag alone does not keep its image.) This is C(oc adm prune images --keep-tag-revisions=0), so set
    O(keep_younger_than), and try check mode first.
  - An image is in use if a Pod, ReplicationController, ReplicaSet, Deployment, DeploymentConfig, DaemonSet,
    StatefulSet, Job, CronJob, Build or BuildConfig in any namespace names it, by digest, by tag or in a trigger.
    The task must be allowed to list them all.
  - A manifest list that stays keeps its images, an image that stays keeps its layers and config, and a tag that
    keeps any revision keeps its newest.
  - Check mode does not contact the registry.
author: The kubeplay maintainers
notes:
  - The streams are pruned first, then use is checked again, then the registry's links, manifests and blobs go, and
    last the Images. After a failure, a rerun with no O(namespace) finishes, though links may stay.
  - A push that is under way has no Image yet, so it may lose a layer that it shares with a pruned image.
  - The token goes only to O(registry_url) or the address that the cluster reports, over HTTPS unless you write
    C(http://), and never through a redirect.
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
    description:
      - Prune only this namespace's image streams, and of their images those that no other stream holds.
      - The images of a pruned manifest list stay, until a run without O(namespace).
      - Without it, all streams are pruned, and so are the images that no stream holds.
    type: str
  all_images:
    description: Also prune images that were imported, and not only those that were pushed to the cluster's registry.
    type: bool
    default: true
  keep_younger_than:
    description:
      - Keep images, image streams and revisions of tags that were made in this many last minutes.
      - A push that is under way has no Image yet, so it may lose a layer that it shares with a pruned image.
    type: int
  prune_over_size_limit:
    description:
      - Take from a stream only the images that are larger than a LimitRange of the type C(openshift.io/Image) in its
        namespace allows. A tag that loses its newest revision moves back to the one before.
    type: bool
    default: false
  ignore_invalid_refs:
    description: Warn, and do not fail, if an image reference cannot be parsed. The image that it meant may be pruned.
    type: bool
    default: false
  prune_registry:
    description:
      - Delete layer links, manifests and blobs in the registry. This sends it the task's token, so there must be one.
      - With V(false) the data stays, and later runs cannot find it.
    type: bool
    default: true
  registry_url:
    description:
      - The registry's host and port. HTTPS is used unless it starts with C(http://). Redirects are not followed.
      - By default it is the address that image streams report, which usually resolves only inside the cluster.
    type: str
  registry_ca_cert:
    description: The registry's CA certificates. By default the system's and the API server's are trusted.
    type: path
  registry_validate_certs:
    description:
      - Whether to verify the registry's certificate.
      - By default it is verified if the API server's is, or if O(registry_ca_cert) is set.
    type: bool
"""

EXAMPLES = r"""
- name: Remove unused images that are over a week old
  kubeplay.core.openshift_adm_prune_images:
    keep_younger_than: 10080
    registry_url: registry.apps.example.com

- name: Remove a project's unused images that exceed its size limit
  kubeplay.core.openshift_adm_prune_images:
    namespace: shop
    prune_over_size_limit: true
"""

RETURN = r"""
deleted_images:
  description: >-
    The Images that were deleted, or in check mode would be. Each also has the C(details) of a delete's response.
  returned: success, or a failure after the plan was made
  type: list
  elements: dict
  sample:
    - apiVersion: image.openshift.io/v1
      kind: Image
      metadata: {name: "sha256:2c26b46b68ffc68ff99b453c1d30413413422d706483bfa0f98a5e886266e7ae"}
      details:
        name: "sha256:2c26b46b68ffc68ff99b453c1d30413413422d706483bfa0f98a5e886266e7ae"
        group: image.openshift.io
        kind: images
updated_image_streams:
  description: The image streams that lost revisions, as they are afterwards.
  returned: success, or a failure after the plan was made
  type: list
  elements: dict
  sample:
    - apiVersion: image.openshift.io/v1
      kind: ImageStream
      metadata: {name: web, namespace: shop}
      status: {tags: []}
changes:
  description: The ImageStreams that were updated and the Images that were deleted, as for M(kubeplay.core.k8s).
  returned: always
  type: list
  elements: dict
  sample:
    - {cluster: prod, server: "https://prod.example.com",
       action: update, apiVersion: image.openshift.io/v1, kind: ImageStream, namespace: shop, name: web}
unknown:
  description: A note that data is deleted from the registry.
  returned: in check mode, if O(prune_registry) would delete any
  type: list
  elements: str
  sample: ["The layers and manifests of unused images are deleted from the registry."]
"""
