- name: Bind one user, then another
  kubernetes.core.helm: &release
    name: "{{ way.name }}"
    server_side: "{{ way.server_side | default(omit) }}"
    force: "{{ way.force | default(omit) }}"
    values: {users: "{{ item }}"}
  loop: [[leaver], [joiner]]
- name: Only that user is bound
  kubernetes.core.k8s_info: &enforced
    {api_version: rbac.authorization.k8s.io/v1, kind: "{{ item }}", namespace: "{{ ns }}", name: "{{ ns }}-helm-{{ way.name }}"}
  loop: [RoleBinding, ClusterRoleBinding]
  register: enforced
  failed_when: enforced.resources[0].subjects | map(attribute='name') | list != ['joiner']
- name: Bind nobody
  kubernetes.core.helm: *release
  loop: [[]]
- name: Nobody is bound
  kubernetes.core.k8s_info: *enforced
  loop: [RoleBinding, ClusterRoleBinding]
  register: enforced
  failed_when: enforced.resources[0].subjects is defined
