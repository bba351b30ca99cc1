# needs: openshift
# uncompared
- name: New subjects of an authorization.openshift.io binding take effect
  hosts: localhost
  gather_facts: false
  module_defaults:
    group/community.okd.okd: {namespace: "{{ ns }}"}
  vars:
    leaver: [{kind: Group, name: leavers}, {kind: User, name: leaver}]
    joiner: [{kind: Group, name: joiners}, {kind: ServiceAccount, name: joiner, namespace: "{{ ns }}"}]
  tasks:
    - name: Replace the subjects and remove them, in each way to write
      ansible.builtin.include_tasks: files/rebind.yml
      loop:
        - {name: merged, none: {subjects: []}}
        - {name: patched, none: {subjects: null}, state: patched}
        - {name: forced, none: {}, force: true}
        - {name: applied, none: {}, apply: true}
        - {name: served, none: {}, apply: true, server_side_apply: {field_manager: tests}}
      loop_control: {loop_var: way}

- name: The other ways to say whom a binding binds
  hosts: localhost
  gather_facts: false
  module_defaults:
    community.okd.k8s: &binding {api_version: authorization.openshift.io/v1, kind: RoleBinding, namespace: "{{ ns }}", name: named}
    kubernetes.core.k8s_json_patch: *binding
  vars:
    view: {roleRef: {name: view}}
    account: {kind: ServiceAccount, name: default}
  tasks:
    - name: Apply one definition after another
      community.okd.k8s: {apply: true, definition: "{{ view | combine(item.fields) }}"}
      loop:
        - {fields: {subjects: [{kind: Group, name: ops}, "{{ account }}"]}, binds: [ops, default], changed: true}
        - {fields: {subjects: [{kind: Group, name: ops}, "{{ account }}"]}, binds: [ops, default], changed: false}
        - {fields: {userNames: [ann]}, binds: [ann], changed: true}
        - {fields: {}, binds: [], changed: true}
        - {fields: {userNames: [bo], groupNames: null, subjects: [{kind: User, name: bo}]}, binds: [bo], changed: true}
      register: applied
      failed_when: applied.changed != item.changed or applied.result.subjects | default([], true) | map(attribute='name') | list != item.binds
    - name: Give subjects that the names beside them would override
      community.okd.k8s: {definition: {userNames: [bo], subjects: [{kind: User, name: cy}]}}
      register: contradicted
      failed_when: contradicted is changed or 'Remove userNames and groupNames' not in contradicted.msg | default('')
    - name: Give a subject of no known kind
      community.okd.k8s: {definition: {subjects: [{kind: User, name: bo}, {kind: Team, name: red}]}}
      register: unknown
      failed_when: "'invalid kind' not in unknown.msg | default('')"
    - name: Edit a subject, then remove the last name, by JSON patches
      kubernetes.core.k8s_json_patch: {patch: ["{{ item.operation }}"]}
      loop:
        - {operation: {op: replace, path: /subjects/0/name, value: cy}, binds: [cy]}
        - {operation: {op: remove, path: /userNames}, binds: []}
      register: patched
      failed_when: patched.result.subjects | default([], true) | map(attribute='name') | list != item.binds
    - name: A second field manager adds a label, and removes nothing
      community.okd.k8s: {apply: true, server_side_apply: {field_manager: "{{ item.manager }}"}, definition: "{{ item.fields }}"}
      loop:
        - {manager: first, fields: {roleRef: {name: view}, subjects: [{kind: User, name: di}]}}
        - {manager: second, fields: {metadata: {labels: {team: shop}}}}
      register: shared
      failed_when: shared.result.userNames != ['di']

- name: New subjects take effect in a Helm release
  hosts: localhost
  gather_facts: false
  module_defaults:
    kubernetes.core.helm: {release_namespace: "{{ ns }}", chart_ref: "{{ playbook_dir }}/files/access"}
  tasks:
    - name: Install and upgrade, in each way to write
      ansible.builtin.include_tasks: files/rebind-release.yml
      loop: [{name: client}, {name: server, server_side: "true"}, {name: replaced, force: true}]
      loop_control: {loop_var: way}
    - name: Roll back, which binds the second user again
      kubeplay.core.helm_rollback: {name: client, release_namespace: "{{ ns }}"}
    - name: Bind someone else behind the release's back
      kubernetes.core.k8s:
        {api_version: rbac.authorization.k8s.io/v1, kind: RoleBinding, namespace: "{{ ns }}", name: "{{ ns }}-helm-client", definition: "{{ intruder }}"}
      vars: {intruder: {subjects: [{kind: User, name: intruder}]}}
      diff: true
      register: intruded
      failed_when: intruded.diff.before.subjects | map(attribute='name') | list != ['joiner']
    - name: Correct that drift, twice
      kubernetes.core.helm: {name: client, values: {users: [joiner]}, drift: correct}
      loop: [true, false]
      register: corrected
      failed_when: corrected.changed != item
    - name: Give subjects that the names beside them would override, in check mode and for real
      kubernetes.core.helm: {name: client, values: {users: [cy], userNames: [bo]}}
      check_mode: "{{ item == 'check' }}"
      loop: [check, real]
      register: contradicted
      failed_when: "'Remove userNames and groupNames' not in contradicted.msg | default('')"
    - name: Uninstall
      kubernetes.core.helm: {name: "{{ item }}", state: absent}
      loop: [client, server, replaced]
    - name: Remove the cluster's bindings
      kubernetes.core.k8s: {api_version: authorization.openshift.io/v1, kind: ClusterRoleBinding, label_selectors: ["test={{ ns }}"], state: absent}
      register: removed
      failed_when: removed.result | length != 5
