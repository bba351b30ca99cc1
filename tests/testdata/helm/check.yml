- name: Check mode and helm_template ask the server
  hosts: localhost
  gather_facts: false
  vars_files: [../../playbooks/helm/vars/objects.yml]
  vars:
    service: !unsafe "{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {type: {{ .Values.type }}, ports: [{port: 80}]}}"
    capabilities: !unsafe >-
      {apiVersion: v1, kind: ConfigMap, metadata: {name: seen}, data: {version: {{ .Capabilities.KubeVersion }},
      apis: "{{ .Capabilities.APIVersions.Has "extra.test/v1" }} {{ .Capabilities.APIVersions.Has "apps/v1/Deployment" }}"}}
    listed: "{apiVersion: v1, kind: SecretList, items: [{metadata: {name: listed}, stringData: {word: listed-dummy-word}}]}"
  module_defaults:
    kubeplay.core.helm: {name: web, namespace: "{{ ns }}", chart_ref: "{{ given }}"}
    kubeplay.core.helm_template: {release_namespace: "{{ ns }}", chart_ref: "{{ given }}"}
  tasks:
    - name: Let a user read, and no more
      kubeplay.core.k8s:
        namespace: "{{ ns }}"
        definition:
          - {kind: Role, metadata: {name: read}, rules: [{apiGroups: [""], resources: ["*"], verbs: [get, list]}]}
          - {kind: RoleBinding, metadata: {name: read}, roleRef: {kind: Role, name: read}, subjects: [{kind: User, name: "{{ ns }}"}]}
    - name: A preview of an install fails for an object that the server refuses
      kubeplay.core.helm: {values: {objects: ["{{ service }}"], type: Nope}}
      check_mode: true
      register: refused
      failed_when: "'Nope' not in refused.msg or refused is changed"
    - name: It passes where the namespace or a kind is yet to come
      kubeplay.core.helm:
        namespace: "{{ item }}"
        create_namespace: true
        values: {objects: ["{{ settings }}", "{{ lamps | to_json }}", "{{ lamp | to_json }}", "{{ listed }}", "{apiVersion: later.test/v1, kind: Later}"]}
      check_mode: true
      diff: true
      loop: ["{{ ns }}", "{{ ns }}-later"]
      register: early
      failed_when: early is failed or early is not changed or ('Secret ' ~ item ~ '/listed') not in early.diff.prepared or 'dummy-word' in early.diff.prepared
    - name: Install
      kubeplay.core.helm: {values: {objects: ["{{ service }}", "{{ settings }}"], type: ClusterIP}}
    - name: A preview of an upgrade fails too, also with force
      kubeplay.core.helm: {values: {objects: ["{{ service }}"], type: Nope}, force: "{{ item }}"}
      check_mode: true
      loop: [false, true]
      register: refused
      failed_when: "'Nope' not in refused.msg or refused is changed"
    - name: Preview a good one that patches, replaces, creates and removes
      kubeplay.core.helm: {values: {objects: ["{{ settings }}", "{{ listed }}"], colour: blue}, force: "{{ item }}"}
      check_mode: true
      loop: [false, true]
    - name: It passes for a role that may not write
      kubeplay.core.helm: {values: {objects: ["{{ service }}", "{{ listed }}"], type: Nope}}
      check_mode: true
      environment: {HELM_KUBEASUSER: "{{ ns }}"}
      register: estimated
      failed_when: >-
        estimated.changes | map(attribute='action') | list != ['delete', 'create', 'update'] or
        estimated.changes | map(attribute='kind') | list != ['ConfigMap', 'Secret', 'Service'] or
        ('could not be dry-run: Service ' ~ ns ~ '/web.') not in estimated.unknown[0]
    - name: No preview wrote anything
      ansible.builtin.assert:
        that:
          - lookup('kubernetes.core.k8s', kind='ConfigMap', namespace=ns, resource_name='web').data.colour == 'red'
          - query('kubernetes.core.k8s', kind='Service', namespace=ns) | length == 1
          - query('kubernetes.core.k8s', kind='Secret', namespace=ns) | map(attribute='metadata.name') | list == ['sh.helm.release.v1.web.v1']
          - query('kubernetes.core.k8s', kind='CustomResourceDefinition', resource_name=lamps.metadata.name) == []

    - name: Render with given capabilities, and with the cluster's too
      kubeplay.core.helm_template: {values: {objects: ["{{ capabilities }}"]}, api_versions: [extra.test/v1], kube_version: 1.29.0, validate: "{{ item }}"}
      loop: [false, true]
      register: rendered
      failed_when: "(rendered.stdout | from_yaml).data != {'version': 'v1.29.0', 'apis': 'true ' ~ item | lower}"
    - name: Give bad input
      kubeplay.core.helm_template: {values: {objects: ["{{ item.object }}"], type: Nope}, validate: true, kube_version: "{{ item.version | default(omit) }}"}
      loop:
        - {object: "{{ service }}", says: Nope}
        - {object: "{{ lamp | to_json }}", says: no matches for kind "Lamp"}
        - {object: "", version: newest, says: invalid kube version}
      register: bad
      failed_when: item.says not in bad.msg or bad is changed

    - name: List the releases of this namespace, and of all
      kubeplay.core.helm_info: {namespace: "{{ item or omit }}"}
      loop: ["{{ ns }}", ""]
      register: lists
      failed_when: lists.releases | selectattr('namespace', '==', ns) | map(attribute='chart') | list != ['given-1.0.0']
    - name: List those of another state
      kubeplay.core.helm_info: {namespace: "{{ ns }}", release_state: [failed]}
      register: none_failed
    - name: A name still needs its namespace
      kubeplay.core.helm_info: {name: web}
      register: bad
      failed_when: "'release_namespace' not in bad.msg"
    - name: A list holds no values
      ansible.builtin.assert:
        that: none_failed.releases == [] and lists.results[0].releases | length == 1 and 'release_values' not in lists.results[0].releases[0]
