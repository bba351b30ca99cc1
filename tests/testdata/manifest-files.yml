- name: One manifest in several encodings
  hosts: localhost
  gather_facts: false
  module_defaults:
    kubernetes.core.k8s: {namespace: "{{ ns }}"}
  tasks:
    - name: The clean file, then the others
      kubernetes.core.k8s: {src: "{{ item }}"}
      loop: "{{ [clean] + awkward }}"
      register: files

    - name: A file whose second document is broken
      kubernetes.core.k8s: {src: "{{ broken }}"}
      register: refused
      ignore_errors: true

    - name: Its first document is not there to delete
      kubernetes.core.k8s: {kind: Secret, name: unwritten, state: absent}
      register: unwritten

    - name: Only the clean file changed anything
      ansible.builtin.assert:
        that:
          - files.results | map(attribute='changed') | list == [true] + [false] * awkward | length
          - files.results | map(attribute='result.data.text') | unique | list == [text]
          - refused is failed and unwritten is not changed
      vars:
        text: "é/😀\ntwo\n"
