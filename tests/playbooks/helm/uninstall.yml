# uncompared
- name: An uninstall tells a kind that is gone from one that has moved or is not served
  hosts: localhost
  gather_facts: false
  vars_files: [vars/objects.yml]
  module_defaults:
    kubernetes.core.helm: {namespace: "{{ ns }}", chart_ref: "{{ given }}"}
    kubernetes.core.k8s_json_patch: {api_version: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, name: "lamps.{{ group }}"}
  vars:
    list:
      apiVersion: v1
      kind: List
      items: ["{{ lamp | combine({'metadata': {'name': 'floor'}}) }}", {apiVersion: v1, kind: ConfigMap, metadata: {name: listed}}]
    maps: "{{ query('kubernetes.core.k8s', kind='ConfigMap', namespace=ns, label_selector='app.kubernetes.io/managed-by')
      | map(attribute='metadata.name') | sort }}"
  tasks:
    - name: Uninstall as the CRD changes
      block:
        - name: Add the CRD
          kubernetes.core.k8s: {definition: "{{ lamps }}", wait: true, wait_sleep: 1, wait_condition: {type: Established}}
        - name: Install three releases with lamps
          kubernetes.core.helm: {name: "{{ item.name }}", values: {objects: "{{ item.objects }}"}}
          loop:
            - {name: moved, objects: ["{{ settings }}", "{{ lamp | to_yaml }}"]}
            - {name: gone, objects: ["{{ settings }}", "{{ list | to_yaml }}"]}
            - {name: alone, objects: ["{{ lamp | combine({'metadata': {'name': 'wall'}}) | to_yaml }}"]}

        - name: Serve no version
          kubernetes.core.k8s_json_patch: {patch: [{op: replace, path: /spec/versions/0/served, value: false}]}
        - name: Wait until discovery shows that, by a dry run
          kubernetes.core.helm: {name: moved, state: absent}
          check_mode: true
          register: r
          failed_when: false
          until: "'serves no version' in r.msg | default('')"
          retries: 30
          delay: 1
        - name: The lamp is still stored, so the uninstall fails
          kubernetes.core.helm: {name: moved, state: absent}
          register: r
          failed_when: r is changed or 'Lamp desk' not in r.msg | default('') or 'serves no version' not in r.msg

        - name: Serve another version
          kubernetes.core.k8s_json_patch:
            patch: [{op: add, path: /spec/versions/-, value: "{{ lamps.spec.versions[0] | combine({'name': 'v2', 'storage': false}) }}"}]
        - name: Uninstall through it
          kubernetes.core.helm: {name: moved, state: absent, wait: true}
          register: r
          until: r is changed
          retries: 30
          delay: 1
        - name: Only that release's objects went
          ansible.builtin.assert:
            that:
              - query('kubernetes.core.k8s', api_version=group ~ '/v2', kind='Lamp', namespace=ns) | map(attribute='metadata.name') | sort == ['floor', 'wall']
              - maps == ['gone', 'listed']

        - name: Remove the CRD
          kubernetes.core.k8s: {definition: "{{ lamps }}", state: absent, wait: true, wait_sleep: 1}
        - name: Uninstall, in check mode and then twice
          kubernetes.core.helm: {name: gone, state: absent, wait: true}
          check_mode: "{{ item == 'check' }}"
          diff: true
          loop: [check, first, second]
          register: removed
        - name: Uninstall the release that has nothing left
          kubernetes.core.helm: {name: alone, state: absent}
        - name: No object and no release is left
          ansible.builtin.assert:
            that:
              - removed.results | map(attribute='changed') | list == [true, true, false]
              - "'/listed' in removed.results[0].diff.prepared and 'Lamp' not in removed.results[0].diff.prepared"
              - maps == [] and query('kubernetes.core.k8s', kind='Secret', namespace=ns, label_selector='owner=helm') == []
      always:
        - name: Leave no CRD
          kubernetes.core.k8s: {definition: "{{ lamps }}", state: absent}
