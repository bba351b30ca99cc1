- hosts: all
  gather_facts: false
  # The stand-in for ssh ends every engine on the host.
  serial: 1
  tasks:
    - kubernetes.core.k8s:
        definition: {kind: ConfigMap, metadata: {generateName: "{{ inventory_hostname }}-", namespace: "{{ ns }}", labels: {by: "{{ inventory_hostname }}"}}}
      register: repeated
      ignore_errors: true
    - name: A task that only reads may run again
      kubernetes.core.k8s_info: {kind: ConfigMap, namespace: "{{ ns }}", label_selectors: ["by={{ inventory_hostname }}"]}
      register: created
    - ansible.builtin.assert:
        that:
          - repeated is failed and 'was not run again' in repeated.msg
          - created.resources | length == 1
