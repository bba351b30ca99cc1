"""The documentation and options of the openshift_adm_migrate_template_instances module."""

DOCUMENTATION = r"""
module: openshift_adm_migrate_template_instances
short_description: Point TemplateInstances at their objects' present API groups
description:
  - In each TemplateInstance's status, a Build, BuildConfig, DeploymentConfig or Route that is listed as plain C(v1)
    gets its OpenShift API group, as with C(oc adm migrate template-instances).
  - The task stops at the first failure, and returns what it had migrated.
author: The kubeplay maintainers
attributes:
  check_mode:
    support: full
  diff_mode:
    support: full
extends_documentation_fragment:
  - kubeplay.core.attributes
  - kubeplay.core.cluster
  - kubeplay.core.wait
options:
  namespace:
    description: The namespace to migrate. By default, all of them.
    type: str
"""

EXAMPLES = r"""
- name: Migrate one project
  kubeplay.core.openshift_adm_migrate_template_instances:
    namespace: shop
"""

RETURN = r"""
result:
  description: The TemplateInstances that were migrated, or would be in check mode.
  returned: success
  type: list
  elements: dict
  sample: [{apiVersion: template.openshift.io/v1, kind: TemplateInstance, metadata: {name: web, namespace: shop}}]
changes:
  description: The TemplateInstances that were migrated, as for M(kubeplay.core.k8s).
  returned: always
  type: list
  elements: dict
  sample:
    - {cluster: prod, server: "https://prod.example.com",
       action: update, apiVersion: template.openshift.io/v1, kind: TemplateInstance, namespace: shop, name: web}
"""
