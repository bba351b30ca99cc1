# Run with --check. The user may write a few kinds in {{ ns }} and {{ ns }}-new, and may not read kube-system or write to default.
- name: A user with few permissions shares the predictions of an administrator
  hosts: localhost
  gather_facts: false
  vars:
    new: "{{ ns }}-new"
    user: "{{ ns }}-user"
  tasks:
    - kubernetes.core.k8s:
        namespace: "{{ ns }}"
        definition:
          - apiVersion: rbac.authorization.k8s.io/v1
            kind: Role
            metadata: {name: deployer}
            rules: [{apiGroups: ["", rbac.authorization.k8s.io], resources: [configmaps, roles, rolebindings], verbs: [get, create, patch]}]
          - apiVersion: rbac.authorization.k8s.io/v1
            kind: RoleBinding
            metadata: {name: deployer}
            roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: deployer}
            subjects: [{kind: User, name: "{{ user }}"}]
      check_mode: false
    - kubernetes.core.k8s: {kind: Namespace, name: "{{ new }}"}

    - name: A binding finds the Role of an earlier task (kubernetes/kubectl#1575)
      kubernetes.core.k8s: {namespace: "{{ ns }}", impersonate_user: "{{ user }}", definition: "{{ item }}"}
      loop:
        - apiVersion: rbac.authorization.k8s.io/v1
          kind: Role
          metadata: {name: reader}
          rules: [{apiGroups: [""], resources: [configmaps], verbs: [get]}]
        - apiVersion: rbac.authorization.k8s.io/v1
          kind: RoleBinding
          metadata: {name: reader}
          roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: reader}
          subjects: [{kind: User, name: nobody}]
      register: bound
      # The server takes a moment to see the user's own binding.
      until: bound is succeeded
      retries: 10
      delay: 1
    - name: Where the server tries nothing, the schema is checked
      kubernetes.core.k8s: {kind: Secret, name: db, namespace: "{{ new }}", impersonate_user: "{{ user }}", definition: "{{ item }}"}
      loop: [{stringData: [wrong]}, {stringData: {a: b}}, {stringData: {a: b}}]
      register: written
      ignore_errors: true
    - ansible.builtin.assert:
        that:
          - written.results | map(attribute='failed') | list == [true, false, false]
          - written.results | map(attribute='changed') | list == [false, true, false]
          - "'only their schemas were checked' in written.results[1].unknown[0]"
          - lookup('kubernetes.core.k8s', kind='Secret', namespace=new, resource_name='db').data.a == 'Yg=='
