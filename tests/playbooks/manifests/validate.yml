- name: validate checks every object before any is written
  hosts: localhost
  gather_facts: false
  module_defaults:
    kubernetes.core.k8s: {namespace: "{{ ns }}"}
  vars:
    good: {kind: ConfigMap, metadata: {name: good}}
    extra: {kind: ConfigMap, metadata: {name: extra}, colour: red}
    wrong: {kind: Secret, metadata: {name: wrong}, stringData: {pin: 4321}}
  tasks:
    - name: A wrong type, and an unknown property when strict
      tags: ["differs:validate"]
      kubernetes.core.k8s:
        definition: ["{{ good }}", "{{ extra }}", "{{ wrong }}"]
        validate: {fail_on_error: true}
      register: refused
      ignore_errors: true

    - name: An unknown property when not strict
      tags: ["differs:validate"]
      kubernetes.core.k8s:
        definition: ["{{ good }}", "{{ extra }}"]
        validate: {fail_on_error: true, strict: false}
      register: lenient

    - name: Without fail_on_error
      tags: ["differs:validate"]
      kubernetes.core.k8s:
        definition: "{{ extra }}"
        validate: {fail_on_error: false}
      check_mode: true
      register: warned

    - name: Problems name the object and field, and nothing was written beside them
      ansible.builtin.assert:
        that:
          - refused is failed and refused is not changed
          - "'ConfigMap \"extra\": colour is an unknown property' in refused.msg"
          - "'Secret \"wrong\": stringData.pin is not of type' in refused.msg"
          - "'4321' not in refused.msg"
          - lenient.result.results | map(attribute='method') | list == ['create', 'create']
          - "'colour is an unknown property' in warned.warnings | join"
