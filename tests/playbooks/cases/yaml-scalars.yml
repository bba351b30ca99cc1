- name: Plain scalars must arrive as written
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Apply one ConfigMap for each scalar
      tags: ["differs:scalars"]
      kubernetes.core.k8s:
        apply: true
        namespace: "{{ ns }}"
        definition: |
          apiVersion: v1
          kind: ConfigMap
          metadata:
            name: {{ item.name }}
          data:
            other: text
            {{ item.key }}: {{ item.value }}
      loop:
        - {name: equals, key: a, value: "="}
        - {name: ports, key: a, value: "22:22"}
        - {name: date, key: a, value: "2024-01-02"}
        - {name: time, key: a, value: "2024-01-02T03:04:05Z"}
        - {name: numeric-key, key: "9000", value: "default/db:5432"}
      register: applied
      ignore_errors: true

    - name: Each arrived as written
      ansible.builtin.assert:
        that:
          - item is succeeded
          - item.result.data[item.item.key] == item.item.value
      loop: "{{ applied.results }}"
      loop_control: {label: "{{ item.item.name }}"}
