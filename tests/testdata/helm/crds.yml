- name: A chart's CRDs are updated, or the task warns that they are not
  hosts: localhost
  gather_facts: false
  vars:
    backups: "{{ lookup('kubernetes.core.k8s', kind='CustomResourceDefinition', resource_name='backups.' ~ group) }}"
    nightly: "{apiVersion: {{ group }}/v2, kind: Backup, metadata: {name: nightly}, encrypt: true}"
  module_defaults:
    kubeplay.core.helm: {name: op, namespace: "{{ ns }}", server_side: "{{ server_side }}"}
  tasks:
    - name: Install
      kubeplay.core.helm: {chart_ref: "{{ charts }}/old"}
      register: install
      failed_when: install is failed or install.warnings is defined
    - name: Someone labels a CRD
      kubeplay.core.k8s:
        kind: CustomResourceDefinition
        name: "backups.{{ group }}"
        definition: {metadata: {labels: {team: storage}}}
    - name: Without the option, only a CRD that differs is a warning, also when the release is unchanged
      kubeplay.core.helm: {chart_ref: "{{ charts }}/{{ item.chart }}", drift: correct}
      loop:
        - {chart: old, changed: false, warns: false}
        - {chart: edited, changed: true, warns: true}
        - {chart: edited, changed: false, warns: true}
      register: left
      failed_when: >-
        left is failed or left is changed != item.changed or left.drift or left.warnings is defined != item.warns or
        item.warns and ('them: backups.' ~ group ~ ' (differs). Set crds: update') not in left.warnings[0]
    - name: With it, the CRD is written, and no revision
      kubeplay.core.helm: {chart_ref: "{{ charts }}/edited", crds: update}
      loop: [true, false]
      check_mode: "{{ item }}"
      diff: true
      register: update
      failed_when: update is failed or update is not changed or update.status.revision != '2' or '/note differs' not in update.warnings[0]
    - name: An upgrade uses a new version at once, and its rerun is quiet
      kubeplay.core.helm: {chart_ref: "{{ charts }}/new", crds: "{{ item.crds }}", values: {objects: ["{{ nightly }}"]}}
      loop:
        - {crds: update, check: true, changed: true}
        - {crds: update, check: false, changed: true}
        - {crds: update, check: false, changed: false}
        - {crds: install, check: false, changed: false}
      check_mode: "{{ item.check }}"
      register: upgrade
      failed_when: upgrade is failed or upgrade is changed != item.changed or upgrade.warnings is defined
    - name: The object has its new field, and the CRD has the labels of the chart and of others
      ansible.builtin.assert:
        that:
          - lookup('kubernetes.core.k8s', api_version=group ~ '/v2', kind='Backup', namespace=ns, resource_name='nightly').encrypt
          - "backups.metadata.labels == {'team': 'storage', 'tier': 'gold'}"
    - name: Save the results
      ansible.builtin.copy:
        dest: "{{ results }}"
        mode: "0600"
        content: "{{ dict(install=[install], update=update.results, upgrade=upgrade.results[:2]) | to_json }}"
