- name: Under --check, later tasks see what a release would do
  hosts: localhost
  gather_facts: false
  vars_files: [../../playbooks/helm/vars/objects.yml, shop.yml]
  vars:
    first: ["{{ settings }}", "{{ untidy }}", "{{ secret }}", "{{ kept }}", "{{ dropped }}", "{{ hook }}", "{{ desk }}", "{{ capable }}"]
    second: ["{{ settings }}", "{{ untidy }}", "{{ secret }}", "{{ desk }}", "{{ capable }}", "{{ looking }}"]
    looking: !unsafe >-
      {apiVersion: v1, kind: ConfigMap, metadata: {name: was-{{ (lookup "v1" "ConfigMap" .Release.Namespace "web").data.colour }} }}
    maps: "{{ query('kubeplay.core.k8s', kind='ConfigMap', namespace=shop) | map(attribute='metadata.name') | reject('match', 'kube-|sh.helm') | sort }}"
  module_defaults:
    group/kubeplay.core.helm: {name: web, namespace: "{{ shop }}"}
    kubeplay.core.helm: {chart_ref: "{{ chart }}", create_namespace: true}
  tasks:
    - name: Install twice
      kubeplay.core.helm: {values: {objects: "{{ first }}", tidy: true}, server_side: "{{ server_side }}"}
      loop: [1, 2]
      register: install
    - name: The chart's custom resources are validated against its CRD
      kubeplay.core.helm: {name: bad, values: {objects: ["{{ lamp | combine({'metadata': {'name': 'bad'}, 'spec': {'watts': 'many'}}) | to_json }}"]}}
      register: bad
      failed_when: "'spec.watts' not in bad.msg | default('')"
    - name: Upgrade
      kubeplay.core.helm: {values: {objects: "{{ second }}", tidy: true, colour: blue}}
      register: upgrade
    - name: Read the release
      kubeplay.core.helm_info:
      register: info
      failed_when: >-
        info.status.revision != '2' or maps != ['capable', 'kept', 'was-red', 'web'] or
        lookup('kubeplay.core.k8s', api_version=lamp.apiVersion, kind='Lamp', namespace=shop, resource_name='desk').spec.watts != 40
    - name: Roll back
      kubeplay.core.helm_rollback:
      register: rollback
    - name: Uninstall twice
      kubeplay.core.helm: {state: absent, purge: "{{ server_side }}"}
      loop: [1, 2]
      register: uninstall
      failed_when: uninstall is failed or uninstall is changed != (item == 1) or maps != ['kept']
    - name: Save the results
      ansible.builtin.copy:
        dest: "{{ results }}"
        mode: "0600"
        content: >-
          {{ dict(install=install.results[:1], again=install.results[1:], upgrade=[upgrade], rollback=[rollback],
          uninstall=uninstall.results[:1]) | to_json }}
      check_mode: false
      diff: false
