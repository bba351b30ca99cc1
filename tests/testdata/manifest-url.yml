- name: A manifest from a URL
  hosts: localhost
  gather_facts: false
  module_defaults:
    kubernetes.core.k8s: {namespace: "{{ ns }}"}
  tasks:
    - name: Download it twice
      kubernetes.core.k8s: {src: "{{ base }}/app.yml?{{ query }}"}
      loop: [1, 2]
      register: downloads

    - name: Ask for one that is not there
      kubernetes.core.k8s: {src: "{{ base }}/missing.yml?{{ query }}"}
      register: missing
      ignore_errors: true

    - name: Only the first download changed anything
      ansible.builtin.assert:
        that:
          - downloads.results | map(attribute='changed') | list == [true, false]
          - downloads.results[0].result.results | map(attribute='result.kind') | list == ['ConfigMap', 'Secret']
          - missing is failed
