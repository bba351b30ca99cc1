# smoke
- name: A fixed sentence is the whole msg, and the way out is the hint
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Give a template to a module that takes none
      kubernetes.core.k8s_info: {kind: Pod, template: never-read.j2}
      register: no_template
      ignore_errors: true
    - name: Give a template with no path
      kubernetes.core.k8s: {template: {trim_blocks: true}}
      register: no_path
      ignore_errors: true
    - name: Write a kind that there is not
      kubernetes.core.k8s: {api_version: example.test/v1, kind: Nothing, name: a}
      register: no_kind
      ignore_errors: true
    - name: Read a log with no name
      kubernetes.core.k8s_log: {api_version: apps/v1, kind: Deployment, namespace: "{{ ns }}"}
      register: no_name
      ignore_errors: true
    - name: Read a log by name and by selector
      kubernetes.core.k8s_log: {name: a, label_selectors: [a=b], namespace: "{{ ns }}"}
      register: both
      ignore_errors: true
    - name: Patch what is missing
      kubernetes.core.k8s: {kind: ConfigMap, name: missing, namespace: "{{ ns }}", state: patched}
      register: missing
    - name: Each has its words
      ansible.builtin.assert:
        that:
          - no_template.msg == "'template' is only a supported parameter for the 'k8s' module."
          - no_path.msg == 'Please specify path for template.'
          - no_kind.msg == 'Failed to find exact match for example.test/v1.Nothing by [kind, name, singularName, shortNames]'
          - no_name.msg == 'name must be provided for resources that do not support the log subresource'
          - both.msg == 'Only one of name or label_selectors can be provided'
          - "'CRD is installed' in no_kind.hint and 'lookup' in no_template.hint"
          - "\"will not be created as 'state' parameter has been set to 'patched'\" in missing.warnings[0] | to_json"

    - name: Alter only a hidden field, where managedFields show it and where they do not
      kubernetes.core.k8s:
        definition: {kind: ConfigMap, metadata: {name: hidden, namespace: "{{ ns }}"}, data: "{{ item.data }}"}
        hidden_fields: "{{ item.hide }}"
      loop:
        - {data: {a: "1"}, hide: [data]}
        - {data: {b: "2"}, hide: [data]}
        - {data: {c: "3"}, hide: [data, metadata.managedFields]}
        - {data: {c: "3"}, hide: [data]}
      register: hidden
    - name: Only the write that shows nowhere, and the rerun, are unchanged
      ansible.builtin.assert:
        that: hidden.results | map(attribute='changed') | list == [true, true, false, false]

    - name: Reach no cluster, with a chart that is missing too
      kubernetes.core.helm: {name: a, namespace: a, chart_ref: /no/chart, host: "https://127.0.0.1:1"}
      register: unreachable
      ignore_errors: true
      tags: ["differs:helm-failure"]
    - name: Name a context that there is not
      kubernetes.core.helm_info: {name: a, namespace: a, context: nope}
      register: no_context
      ignore_errors: true
      tags: ["differs:helm-failure"]
    - name: Name a program that there is not
      kubernetes.core.helm_info: {name: a, namespace: a, binary_path: /no/helm}
      register: no_program
      ignore_errors: true
      tags: ["differs:helm-failure"]
    - name: Name a program that there is
      kubernetes.core.helm_template: {chart_ref: /no/chart, binary_path: /bin/true}
      register: named
      ignore_errors: true
      tags: ["differs:helm-version"]
    - name: Each reads as with Helm 3
      ansible.builtin.assert:
        that:
          - "'Error: Kubernetes cluster unreachable: Get \"https://127.0.0.1:1/version\": dial tcp' in unreachable.stderr"
          - "no_context.stderr == 'Error: Kubernetes cluster unreachable: context \"nope\" does not exist\\n'"
          - no_program.msg is match('Error executing command.*No such file or directory') and no_program.rc == 2
          - named.command is match('/bin/true template ')
