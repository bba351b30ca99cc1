# needs: openshift
- name: References to roles, users and groups are pruned, and all others survive
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Grant rights
      kubernetes.core.k8s: {namespace: "{{ ns }}", template: rights.yml.j2}
    - name: Prune the namespace's roles in check mode, then twice
      community.okd.openshift_adm_prune_auth: {resource: roles, namespace: "{{ ns }}"}
      check_mode: "{{ item == 'check' }}"
      loop: [check, first, second]
      register: roles
    - name: Prune a cluster role, and one that is missing
      community.okd.openshift_adm_prune_auth: {resource: clusterroles, name: "{{ item }}"}
      loop: ["{{ ns }}", "{{ ns }}-missing"]
      register: cluster_roles
    - name: Prune a user in check mode, then twice, and a group
      community.okd.openshift_adm_prune_auth: {resource: "{{ item.0 }}", label_selectors: ["test={{ ns }}"]}
      check_mode: "{{ item.1 == 'check' }}"
      diff: true
      loop: [[users, check], [users, first], [users, second], [groups, first]]
      register: people
      ignore_errors: true
      tags: ["differs:prune-people"]
    - name: Select nothing
      community.okd.openshift_adm_prune_auth: {resource: "{{ item }}", label_selectors: [" "]}
      check_mode: true
      loop: [roles, clusterroles, users]
      register: refused
      ignore_errors: true
      tags: ["differs:prune-everything"]
    - name: Read what is left
      kubernetes.core.k8s_info: {api_version: "{{ item.0 }}/v1", kind: "{{ item.1 }}", label_selectors: ["test={{ ns }}"]}
      loop:
        - [rbac.authorization.k8s.io, RoleBinding]
        - [rbac.authorization.k8s.io, ClusterRoleBinding]
        - [security.openshift.io, SecurityContextConstraints]
        - [user.openshift.io, Group]
        - [oauth.openshift.io, OAuthClientAuthorization]
      register: read
      tags: ["differs:prune-people"]
    - name: Only the references went
      vars:
        user: "{{ people.results[1] }}"
        left: "{{ read.results | map(attribute='resources') | flatten }}"
      ansible.builtin.assert:
        that:
          - roles.results | map(attribute='changed') | list == [true, true, false] and roles.results[1].role_binding == [ns ~ '/to-role']
          - cluster_roles.results[0].role_binding == [ns ~ '/to-cluster-role'] and cluster_roles.results[0].cluster_role_binding == [ns]
          - cluster_roles.results[1] is not changed
          - people.results | map(attribute='changed') | list == [true, true, false, true]
          - user.role_binding == [ns ~ '/other'] and user.cluster_role_binding == [ns ~ '-other']
          - user.group == [ns] and user.authorization == [ns] and user.security_context_constraints == [ns]
          - user.diff == people.results[0].diff and user.diff[1].after == dict(users=['other'])
          - user.diff[2].after.subjects | map(attribute='kind') | list == ['Group', 'ServiceAccount']
          - refused.results | map(attribute='msg') | select('search', 'This would|is empty') | list | length == 3
          - left | map(attribute='metadata.name') | list == ['other', ns ~ '-other', ns, ns, ns ~ '-other']
          - left[:2] | map(attribute='subjects') | flatten | map(attribute='kind') | list == ['ServiceAccount'] * 2
          - left[2].users == ['other'] and left[2].groups == [] and left[3].users == ['other']
