- name: Apply removes what it once set, and keeps what others set
  hosts: localhost
  gather_facts: false
  module_defaults:
    group/kubernetes.core.k8s: {namespace: "{{ ns }}"}
  tasks:
    - name: Apply two keys
      kubernetes.core.k8s: {apply: true, kind: ConfigMap, name: three-way, definition: {data: {a: "1", b: "2"}}}
      register: first
    - name: Someone adds a third
      kubernetes.core.k8s: {kind: ConfigMap, name: three-way, definition: {data: {c: "3"}}}
    - name: Apply one key
      kubernetes.core.k8s: {apply: true, kind: ConfigMap, name: three-way, definition: {data: {a: "1"}}}
      register: second
    - name: Only our own key went
      ansible.builtin.assert:
        that:
          - first.method == 'apply' and first is changed
          - second.result.data == dict(a='1', c='3')

    - name: Make an object as kubectl apply would
      vars:
        record: {apiVersion: v1, kind: ConfigMap, data: {a: é}, metadata: {annotations: {}, name: adopted, namespace: "{{ ns }}"}}
      kubernetes.core.k8s:
        definition:
          kind: ConfigMap
          metadata: {name: adopted, annotations: {kubectl.kubernetes.io/last-applied-configuration: "{{ record | to_json }}\n"}}
          data: {a: é}
    - name: Apply the same definition
      kubernetes.core.k8s: {apply: true, kind: ConfigMap, name: adopted, definition: {data: {a: é}}}
      register: adopted
      tags: ["differs:unchanged"]
    - name: Another tool's spelling of the annotation is no change
      ansible.builtin.assert:
        that: adopted is not changed

    - name: Apply a Secret, then drop a key, on the client and on the server
      kubernetes.core.k8s:
        apply: true
        server_side_apply: "{{ {'field_manager': 'tests'} if item.0 == 'server' else omit }}"
        definition: {kind: Secret, metadata: {name: "{{ item.0 }}"}, stringData: "{{ item.1 }}"}
      loop: "{{ ['client', 'server'] | product([{'kept': 'a', 'dropped': 'b'}, {'kept': 'a'}]) | list }}"
      register: secrets
      tags: ["differs:string-data"]
    - name: The key left data
      ansible.builtin.assert:
        that:
          - secrets.results | map(attribute='result.data') | map('length') | list == [2, 1, 2, 1]
          - secrets.results | rejectattr('changed') | list == []

    - name: Apply the same value as one manager, then as another, twice
      kubernetes.core.k8s:
        apply: true
        server_side_apply: {field_manager: "{{ item }}"}
        definition: {kind: ConfigMap, metadata: {name: shared}, data: {a: "1"}}
      loop: [one, two, two]
      register: owners
    - name: Apply another value
      kubernetes.core.k8s:
        apply: true
        server_side_apply: {field_manager: three, force_conflicts: "{{ item }}"}
        definition: {kind: ConfigMap, metadata: {name: shared}, data: {a: "2"}}
      loop: [false, true]
      register: contested
      ignore_errors: true
    - name: A new owner is a change, and a conflict needs force
      ansible.builtin.assert:
        that:
          - owners.results | map(attribute='changed') | list == [true, true, false]
          - contested.results[0] is failed and contested.results[0].reason == 'Conflict'
          - "'Failed to apply object' in contested.results[0].msg and 'force_conflicts' in contested.results[0].msg"
          - contested.results[1].result.data.a == '2'

    - name: Apply 300 KB
      kubernetes.core.k8s: {apply: true, kind: ConfigMap, name: large, definition: {data: {text: "{{ 'x' * 300000 }}"}}}
      register: large
      ignore_errors: true
    - name: The error names the way out
      ansible.builtin.assert:
        that: large is failed and 'server_side_apply' in large.msg
