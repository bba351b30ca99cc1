"""The documentation and options of the okd_k8s module, which playbooks know as community.okd.k8s."""

DOCUMENTATION = r"""
module: okd_k8s
short_description: Create, update and delete OpenShift objects
description:
  - This is M(kubeplay.core.k8s) with two additions. Playbooks know it as C(community.okd.k8s).
  - A Project is created through a ProjectRequest, as any user may. One with labels, further annotations or a
    reserved name, such as C(openshift-logging), is created directly where the user is allowed to.
  - An image that a trigger owns, in a DeploymentConfig or by the C(image.openshift.io/triggers) annotation,
    keeps its live value.
author: The kubeplay maintainers
attributes:
  check_mode:
    support: full
  diff_mode:
    support: full
extends_documentation_fragment:
  - kubeplay.core.attributes
  - kubeplay.core.cluster
  - kubeplay.core.name
  - kubeplay.core.objects
  - kubeplay.core.source
  - kubeplay.core.wait
  - kubeplay.core.wait_for
"""

EXAMPLES = r"""
- name: Request a project
  kubeplay.core.okd_k8s:
    api_version: project.openshift.io/v1
    kind: Project
    name: shop
"""

RETURN = r"""
result:
  description: As for M(kubeplay.core.k8s), like the other keys.
  returned: success
  type: dict
  sample: {apiVersion: project.openshift.io/v1, kind: Project, metadata: {name: shop}}
changes:
  description: The objects that changed, as for M(kubeplay.core.k8s).
  returned: always
  type: list
  elements: dict
  sample:
    - {cluster: prod, server: "https://prod.example.com",
       action: update, apiVersion: apps/v1, kind: Deployment, namespace: shop, name: web}
"""
