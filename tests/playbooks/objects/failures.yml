# since: 1.24
- name: A failure says what was written, and bad input is named
  hosts: localhost
  gather_facts: false
  module_defaults:
    group/kubernetes.core.k8s: {namespace: "{{ ns }}"}
  vars:
    ten: "{{ ['a', 'b', 'c', 'd', 'NOT_A_NAME', 'f', 'g', 'h', 'i', 'j'] | map('regex_replace', '(.+)', 'metadata: {name: \\1}') | list }}"
  tasks:
    - name: Trial
      tags: ["differs:partial-failure"]
      block:
        - name: The fifth of ten objects fails
          kubernetes.core.k8s: {kind: Secret, definition: "{{ ten | map('from_yaml') | list }}"}
          register: stopped
          ignore_errors: true
        - name: See what is there
          kubernetes.core.k8s_info: {kind: Secret}
          register: there
    - name: Go on past it
      kubernetes.core.k8s: {kind: Secret, definition: "{{ ten | map('from_yaml') | list }}", continue_on_error: true}
      register: continued
    - name: The result tells them apart
      ansible.builtin.assert:
        that:
          - stopped is failed and stopped is changed and stopped.reason == 'Unprocessable Entity'
          - stopped.msg is match('Failed to create object') and 'Already written' in stopped.msg
          - stopped.result.results | map(attribute='changed') | list == [true] * 4 + [false] * 6
          - there.resources | map(attribute='metadata.name') | list == ['a', 'b', 'c', 'd']
          - continued.result.results | map(attribute='changed') | list == [false] * 5 + [true] * 5
          - "'Failed to create object' in continued.result.results[4].error.msg"

    - name: Name one object twice, ending as it began
      kubernetes.core.k8s:
        kind: Secret
        name: a
        definition: [{metadata: {labels: {step: one}}}, {metadata: {labels: {step: null}}}]
      register: twice
    - name: The second mention sees the first
      ansible.builtin.assert:
        that: twice.result.results[1].changed and twice.result.results[1].result.metadata.labels is undefined

    - name: Write a field that the server does not know
      kubernetes.core.k8s: {kind: ConfigMap, name: typo, definition: {dta: {a: b}}}
      register: lenient
    - name: Write it strictly
      kubernetes.core.k8s: {kind: ConfigMap, name: typo, definition: {dta: {a: b}}, strict: true}
      register: strict
      ignore_errors: true
    - name: It is a warning, or under strict a failure
      ansible.builtin.assert:
        that:
          - "'dta' in lenient.warnings | to_json"
          - strict is failed and 'dta' in strict.msg

    - name: Patch a Secret with a value of the wrong type
      kubernetes.core.k8s: {kind: Secret, name: a, definition: {stringData: {word: dummy-word, pin: 1234}}}
      register: echoed
      ignore_errors: true
    - name: The server's echo of it is not shown
      ansible.builtin.assert:
        that: echoed is failed and 'dummy-word' not in echoed | to_json and '1234' not in echoed.msg | replace(ns, '')

    - name: Give bad input
      kubernetes.core.k8s: "{{ item.args }}"  # noqa: args[module]
      loop:
        - {args: {kind: Nonsense, name: a}, says: Failed to find exact match for v1.Nonsense}
        - {args: {kind: ConfigMap, name: a, namespace: null}, says: Namespace is required for v1.ConfigMap}
        - {args: {definition: {}, src: a.yml}, says: "parameters are mutually exclusive: resource_definition|src"}
        - {args: {kind: ConfigMap, name: a, state: there}, says: "value of state must be one of: present, absent, patched"}
        - {args: {kind: ConfigMap, nmae: a}, says: Unsupported parameters}
        - {args: {kind: ConfigMap, name: a, wait_timeout: soon}, says: unable to convert to int}
        - {args: {kind: ConfigMap, name: a, apply: true, server_side_apply: {force_conflicts: true}}, says: field_manager}
        - {args: {src: missing.yml}, says: Could not find or access 'missing.yml'}
        - {args: {name: a}, says: has no kind}
        - {args: {kind: ConfigMap, name: ../../secrets/a}, says: may not contain}
      register: bad
      tags: ["differs:messages"]
      ignore_errors: true
    - name: Each is named
      ansible.builtin.assert:
        quiet: true
        that: item is failed and item.item.says in item.msg
      loop: "{{ bad.results }}"
      loop_control: {label: "{{ item.item.says }}"}
