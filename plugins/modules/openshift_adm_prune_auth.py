"""The documentation and options of the openshift_adm_prune_auth module."""

DOCUMENTATION = r"""
module: openshift_adm_prune_auth
short_description: Remove what refers to roles, users or groups
description:
  - Does the work of C(oc adm prune auth). The roles, users or groups themselves stay, and must still exist.
  - For a role or a cluster role, it deletes the bindings to it.
  - A user or a group is taken out of bindings and SecurityContextConstraints. A binding stays, even with no subject.
    A user is also taken out of groups, and their OAuthClientAuthorizations are deleted.
  - Nothing is changed unless all that the choice needs could be read. Check mode returns what would change.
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
  resource:
    description:
      - What kind of thing to remove the references to.
      - V(roles) needs O(namespace) or O(label_selectors). The others need O(name) or O(label_selectors).
    type: str
    required: true
    choices: [roles, clusterroles, users, groups]
  name:
    description: The one role, user or group. Not with O(label_selectors).
    type: str
  label_selectors:
    description: Label selectors that the roles, users or groups must all match.
    type: list
    elements: str
  namespace:
    description: The namespace of the roles; alone, it selects all of them. It has no effect on the other resources.
    type: str
"""

EXAMPLES = r"""
- name: Take away the permissions of someone who has left
  kubeplay.core.openshift_adm_prune_auth:
    resource: users
    name: former-admin

- name: Delete the bindings to retired roles
  kubeplay.core.openshift_adm_prune_auth:
    resource: roles
    namespace: shop
    label_selectors: [retired=true]
"""

RETURN = r"""
role_binding:
  description: The RoleBindings that were deleted or changed, as C(namespace/name).
  returned: if anything was selected
  type: list
  elements: str
  sample: [shop/editors]
cluster_role_binding:
  description: The names of the ClusterRoleBindings that were deleted or changed.
  returned: for selected cluster roles, users and groups
  type: list
  elements: str
  sample: [auditors]
security_context_constraints:
  description: The names of the SecurityContextConstraints that were changed.
  returned: for selected users and groups
  type: list
  elements: str
  sample: [anyuid]
group:
  description: The names of the Groups that were changed.
  returned: for selected users
  type: list
  elements: str
  sample: [developers]
authorization:
  description: The names of the OAuthClientAuthorizations that were deleted.
  returned: for selected users
  type: list
  elements: str
  sample: ["dev:console"]
msg:
  description: That nothing matched.
  returned: if nothing was selected
  type: str
  sample: No candidate rolebinding to prune from namespace shop.
changes:
  description: The objects that were updated or deleted, as for M(kubeplay.core.k8s).
  returned: always
  type: list
  elements: dict
  sample:
    - {cluster: prod, server: "https://prod.example.com",
       action: delete, apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, namespace: shop, name: edit}
"""
