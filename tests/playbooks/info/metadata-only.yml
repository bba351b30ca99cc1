# since: 1.24
- name: With metadata_only, k8s_info returns no values
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Create a Secret
      kubernetes.core.k8s:
        namespace: "{{ ns }}"
        definition: {kind: Secret, metadata: {name: a, labels: {k: v}}, stringData: {k: v}}

    - name: A list, a get and a wait give the same shape
      kubernetes.core.k8s_info:
        kind: Secret
        namespace: "{{ ns }}"
        name: "{{ item.name | default(omit) }}"
        wait: "{{ item.wait | default(false) }}"
        metadata_only: true
        hidden_fields: [metadata.managedFields]
      loop: [{}, {name: a}, {wait: true}]
      register: found

    - name: Check the shape
      ansible.builtin.assert:
        that:
          - objects | length == 3 and objects | unique | length == 1
          - objects[0] | sort == ['apiVersion', 'kind', 'metadata']
          - objects[0].kind == 'PartialObjectMetadata' and objects[0].apiVersion == 'meta.k8s.io/v1'
          - objects[0].metadata.labels.k == 'v' and 'managedFields' not in objects[0].metadata
      vars:
        objects: "{{ found.results | map(attribute='resources') | flatten }}"
