# uncompared
- name: A release keeps what it should, and an uninstall leaves nothing else
  hosts: localhost
  gather_facts: false
  vars_files: [vars/objects.yml]
  module_defaults:
    kubernetes.core.helm: {name: web, namespace: "{{ ns }}", chart_ref: "{{ given }}"}
  vars:
    variables: !unsafe |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: web}
      spec:
        replicas: 0
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec: {containers: [{name: web, image: web, env: {{ toJson .Values.env }} }]}
    old: "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: old}"
    kept: "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: kept, annotations: {helm.sh/resource-policy: keep}}"
    halfway: "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: halfway}"
    invalid: "apiVersion: v1\nkind: Service\nmetadata: {name: invalid}"
    names: "{{ query('kubernetes.core.k8s', kind='ConfigMap', namespace=ns, label_selector='app.kubernetes.io/managed-by')
      | map(attribute='metadata.name') | sort }}"
  tasks:
    - name: Install with a variable that is there twice
      kubernetes.core.helm:
        values:
          unused: value
          objects: ["{{ variables }}", "{{ old }}", "{{ kept }}"]
          env: [{name: A, value: "1"}, {name: B, value: "1"}, {name: A, value: "2"}]
    - name: Drop one of the two, and reuse the other values, in check mode and then twice
      kubernetes.core.helm: {reuse_values: true, values: {unused: null, env: [{name: A, value: "1"}, {name: B, value: "1"}]}}
      check_mode: "{{ item == 'check' }}"
      loop: [check, first, second]
      register: reused
    - name: The other variable and the stored values stayed
      vars:
        web: "{{ lookup('kubernetes.core.k8s', kind='Deployment', namespace=ns, resource_name='web') }}"
      ansible.builtin.assert:
        that:
          - reused.results | map(attribute='changed') | list == [true, true, false]
          - "web.spec.template.spec.containers[0].env == [{'name': 'A', 'value': '1'}, {'name': 'B', 'value': '1'}]"
          - names == ['kept', 'old']

    - name: An encrypted value is rejected
      kubernetes.core.helm: {reuse_values: true, values: {password: "ENC[AES256_GCM,data:YQ==,iv:YQ==,tag:YQ==,type:str]"}}
      register: r
      failed_when: r is changed or 'password is encrypted with SOPS' not in r.msg | default('')

    - name: Fail two upgrades, of which the first creates an object
      kubernetes.core.helm: {values: {objects: "{{ item }}"}}
      loop: [["{{ halfway }}", "{{ invalid }}"], ["{{ invalid }}"]]
      register: r
      failed_when: "'UPGRADE FAILED' not in r.msg | default('')"
    - name: Both revisions left objects
      ansible.builtin.assert: {that: "names == ['halfway', 'kept', 'old']"}
    - name: Uninstall, in check mode and then twice
      kubernetes.core.helm: {state: absent, purge: false}
      check_mode: "{{ item == 'check' }}"
      diff: true
      loop: [check, first, second]
      register: removed
    - name: Only what is annotated to be kept is left
      ansible.builtin.assert:
        that:
          - removed.results | map(attribute='changed') | list == [true, true, false]
          - "'ConfigMap ' ~ ns ~ '/old' in removed.results[0].diff.prepared"
          - names == ['kept'] and query('kubernetes.core.k8s', kind='Deployment', namespace=ns) == []

- name: An uninstall that cannot read an object fails, and can be run again
  hosts: localhost
  gather_facts: false
  vars_files: [vars/objects.yml]
  module_defaults:
    kubernetes.core.helm: {name: unread, namespace: "{{ ns }}", chart_ref: "{{ given }}"}
  tasks:
    - name: Install
      kubernetes.core.helm: {values: {objects: ["{{ settings }}"]}}
    - name: Let a user manage only Helm's records
      kubernetes.core.k8s:
        namespace: "{{ ns }}"
        api_version: rbac.authorization.k8s.io/v1
        name: records
        definition:
          - {kind: Role, rules: [{apiGroups: [""], resources: [secrets], verbs: ["*"]}]}
          - {kind: RoleBinding, roleRef: {kind: Role, name: records}, subjects: [{kind: User, name: clerk}]}
    - name: Uninstall as that user
      kubernetes.core.helm: {state: absent}
      environment: {HELM_KUBEASUSER: clerk}
      register: r
      until: "'not fully uninstalled' in r.msg | default('')"
      delay: 1
      failed_when: "'not fully uninstalled' not in r.msg | default('')"
    - name: Uninstall as an administrator
      kubernetes.core.helm: {state: absent}
    - name: The object is gone
      ansible.builtin.assert: {that: "query('kubernetes.core.k8s', kind='ConfigMap', namespace=ns, resource_name='unread') == []"}
