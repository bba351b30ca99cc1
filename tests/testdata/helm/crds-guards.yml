- name: The option crds checks every CRD before it writes one
  hosts: localhost
  gather_facts: false
  vars:
    invalid: "{apiVersion: v1, kind: Service, metadata: {name: invalid}, spec: {type: Nope}}"
    weekly: "{apiVersion: {{ group }}/v1, kind: Backup, metadata: {name: weekly}, keep: 3, encrypt: true}"
    templated: "{{ lookup('file', charts ~ '/old/charts/a/crds/crd.yaml') | replace('from: chart', 'from: template') }}"
  module_defaults:
    kubeplay.core.helm: {name: op, namespace: "{{ ns }}", crds: update}
  tasks:
    - name: A release has a CRD among its templates
      kubeplay.core.helm: {name: vaults, chart_ref: "{{ charts }}/plain", values: {objects: ["{{ templated }}"]}}
    - name: A first install shares the CRD, whose spec is the same
      kubeplay.core.helm: {chart_ref: "{{ charts }}/old"}
      register: shared
      failed_when: shared is failed or shared.changes | map(attribute='name') | list != ['note', 'backups.' ~ group]
    - name: Its other label is no warning, since the option would leave that too
      kubeplay.core.helm: {chart_ref: "{{ charts }}/old", crds: install}
      register: quiet
      failed_when: quiet is failed or quiet is changed or quiet.warnings is defined
    - name: A failed atomic upgrade leaves the new CRDs, and says so
      kubeplay.core.helm: {chart_ref: "{{ charts }}/new", atomic: true, values: {objects: ["{{ invalid }}"]}}
      register: undone
      failed_when: >-
        'rolled back' not in undone.msg or ('no rollback restores them: backups.' ~ group) not in undone.msg or undone is not changed or
        undone.changes | map(attribute='name') | list != ['backups.' ~ group, 'restores.' ~ group]
    - name: These fail, and change nothing
      kubeplay.core.helm: {name: "{{ item.name }}", chart_ref: "{{ charts }}/{{ item.chart }}", skip_crds: "{{ item.skip | default(false) }}"}
      loop:
        - {name: op, chart: dropping, says: [drops the stored version v1, status.storedVersions, "belongs to the release {{ ns }}/vaults"]}
        - {name: op, chart: old, says: [drops the stored version v2]}
        - {name: vaults, chart: new, says: [would delete it, resource-policy]}
        - {name: op, chart: stray, says: [kustomization.yaml has a document without a kind or a name]}
        - {name: op, chart: new, skip: true, says: ["skip_crds cannot be combined with crds: update"]}
      register: rejected
      failed_when: rejected is changed or item.says | reject('in', rejected.msg | default('')) | list | length > 0
    - name: A CRD that has moved out of the templates is not deleted without the option either
      kubeplay.core.helm: {name: vaults, chart_ref: "{{ charts }}/new", crds: install}
      register: moved
      failed_when: moved is changed or 'would delete it' not in moved.msg | default('')
    - name: Let a user deploy, but not read CRDs, and edit a CRD by hand
      kubeplay.core.k8s:
        namespace: "{{ ns }}"
        definition:
          - {kind: Role, metadata: {name: deploy}, rules: [{apiGroups: [""], resources: ["*"], verbs: ["*"]}]}
          - {kind: RoleBinding, metadata: {name: deploy}, roleRef: {kind: Role, name: deploy}, subjects: [{kind: User, name: "{{ ns }}"}]}
          - apiVersion: apiextensions.k8s.io/v1
            kind: CustomResourceDefinition
            metadata: {name: "backups.{{ group }}", labels: {kustomize.toolkit.fluxcd.io/name: infra}}
            spec:
              versions:
                - {name: v1, served: true, storage: false, schema: {openAPIV3Schema: {type: object}}}
                - {name: v2, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}
    - name: That user upgrades without a warning, and fails only with the option
      kubeplay.core.helm: {chart_ref: "{{ charts }}/new", crds: "{{ item }}"}
      environment: {HELM_KUBEASUSER: "{{ ns }}"}
      loop: [install, update]
      register: limited
      failed_when: limited.warnings is defined or ('could not be read' in limited.msg | default('')) != (item == 'update') or
        limited is changed != (item == 'install')
    - name: A first install overwrites another tool's CRD only with take_ownership, and its object keeps the new fields
      kubeplay.core.helm: {name: second, chart_ref: "{{ charts }}/new", take_ownership: "{{ item }}", values: {objects: ["{{ weekly }}"]}}
      loop: [false, true]
      register: taken
      failed_when: taken is changed != item or ('is managed by Flux' in taken.msg | default('')) == item
    - name: The rejected tasks have written nothing, and the last one has
      ansible.builtin.assert:
        that:
          - lookup('kubernetes.core.k8s', kind='CustomResourceDefinition', resource_name='vaults.' ~ group).metadata.generation == 1
          - lookup('kubernetes.core.k8s', api_version=group ~ '/v1', kind='Backup', namespace=ns, resource_name='weekly').encrypt
