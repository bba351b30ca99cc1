# smoke
- name: Manifests come from definition, src and template
  hosts: localhost
  gather_facts: false
  module_defaults:
    kubernetes.core.k8s: {namespace: "{{ ns }}"}
  vars:
    word: hello
    names: [one, two]
  roles: [app]
  tasks:
    - name: The role's manifests arrived
      ansible.builtin.assert:
        that:
          - app_files.results[0].result.metadata.name == 'role-file'
          - app_files.results[1].result.data.word | b64decode == 'from-a-vault'
          - app_templates.result.results[0].result.data.word == word
          - app_templates.result.results[1].result.data.word | b64decode == word

    - name: A file beside the playbook
      kubernetes.core.k8s: {src: plain.yml}
      register: plain
      failed_when: plain is not changed or 'not_rendered' not in plain.result.data.kept

    - name: A template of several documents, twice
      kubernetes.core.k8s: {template: several.yml.j2}
      loop: [1, 2]
      register: several

    - name: A list of templates, one with its own delimiters
      kubernetes.core.k8s:
        template:
          - &brackets
            path: brackets.yml.j2
            variable_start_string: "[["
            variable_end_string: "]]"
            block_start_string: "<%"
            block_end_string: "%>"
          - path: object.json.j2
      register: listed

    - name: That one alone
      kubernetes.core.k8s: {template: *brackets}
      register: alone

    - name: A template that renders nothing
      tags: ["differs:sources"]
      kubernetes.core.k8s: {template: several.yml.j2}
      vars: {names: []}
      register: nothing

    - name: Each template gave its objects
      ansible.builtin.assert:
        that:
          - several.results | map(attribute='changed') | list == [true, false]
          - several.results[0].result.results | map(attribute='result.metadata.name') | list == names
          - "several.results[0].result.results[1].result.data == {'word': word, 'commit': '123e4'}"
          - listed.result.results | map(attribute='result.data.word') | list == [word, word]
          - alone is not changed and '$labels.instance' in alone.result.data.alert
          - nothing is not changed

    - name: A definition in each of its forms
      kubernetes.core.k8s:
        kind: ConfigMap
        definition: "{{ item }}"
      loop:
        - {metadata: {name: a}}
        - "metadata: {name: b}\n---\nmetadata: {name: c}"
        - [{metadata: {name: d}}, {kind: Secret, metadata: {name: e}}]
        - {kind: List, apiVersion: v1, items: [{kind: Secret, metadata: {name: f}}]}
        - {kind: SecretList, apiVersion: v1, items: [{metadata: {name: g}}, {metadata: {name: h}}]}
      register: forms

    - name: Options fill the gaps, also of an empty definition
      kubernetes.core.k8s: {kind: ConfigMap, name: filled, definition: "{{ item }}"}
      loop: [{metadata: {name: own}}, {data: {a: b}}, {}, [], ""]
      register: gaps

    - name: The count of objects decides the result's shape
      ansible.builtin.assert:
        that:
          - forms.results[0].result.metadata.namespace == ns
          - forms.results[1].result.results | map(attribute='result.metadata.name') | list == ['b', 'c']
          - forms.results[2].result.results | map(attribute='result.kind') | list == ['ConfigMap', 'Secret']
          - forms.results[3].result.kind == 'Secret'
          - forms.results[4].result.results | map(attribute='result.kind') | list == ['Secret', 'Secret']
          - gaps.results | map(attribute='result.metadata.name') | list == ['own'] + ['filled'] * 4

    - name: A missing file or template is named
      tags: ["differs:messages"]
      kubernetes.core.k8s: {src: "{{ item.src | default(omit) }}", template: "{{ item.template | default(omit) }}"}
      loop: [{src: missing.yml}, {template: missing.yml}]
      register: missing
      failed_when: "'Could not find or access' not in missing.msg or 'missing.yml' not in missing.msg"
