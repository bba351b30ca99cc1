# smoke
- name: Every name of the module takes defaults by group
  hosts: localhost
  gather_facts: false
  module_defaults:
    group/kubernetes.core.k8s: {namespace: "{{ ns }}", kind: ConfigMap}
  tasks:
    - name: The full name
      kubernetes.core.k8s: {name: full}
    - name: The plain name
      k8s: {name: plain}  # noqa: fqcn
    - name: Read both
      k8s_info:  # noqa: fqcn
      register: found
    - name: Both are there
      ansible.builtin.assert:
        that: "['full', 'plain'] is subset(found.resources | map(attribute='metadata.name') | list)"

- name: A short name takes defaults by name, with loops, until, no_log and environment
  hosts: localhost
  gather_facts: false
  collections: [kubernetes.core]
  module_defaults:
    kubernetes.core.k8s: {namespace: "{{ ns }}", kind: ConfigMap}
  tasks:
    - name: Run until nothing changes
      k8s: {name: "{{ item }}"}  # noqa: fqcn
      loop: [one, two]
      register: settled
      until: settled is not changed
      retries: 2
      delay: 0
      no_log: true
    - name: Run with another environment
      k8s: {name: elsewhere}  # noqa: fqcn
      environment: {K8S_AUTH_CONTEXT: no-such-context}
      register: elsewhere
      ignore_errors: true
    - name: Write values that JSON lacks, and text that looks like a template
      k8s:  # noqa: fqcn
        name: odd
        definition:
          data:
            2024-01-02: 2024-01-03
            8080: !unsafe "{{ 6 * 7 }}"
      register: odd
      tags: ["differs:scalars"]
    - name: Each did as it would with any module
      ansible.builtin.assert:
        that:
          - settled.results | map(attribute='attempts') | list == [2, 2]
          - elsewhere is failed
          - odd.result.data['2024-01-02'] == '2024-01-03' and '6 * 7' in odd.result.data['8080']
