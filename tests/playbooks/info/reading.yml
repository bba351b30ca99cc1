# smoke
- name: What k8s_info finds
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Create two ConfigMaps
      kubernetes.core.k8s:
        namespace: "{{ ns }}"
        definition:
          - {kind: ConfigMap, metadata: {name: a, labels: {run: "{{ ns }}", tier: front}, annotations: {example.com/key: x}}, data: {k: v}}
          - {kind: ConfigMap, metadata: {name: b, labels: {run: "{{ ns }}", tier: back}}}

    - name: Each selection finds its objects, with kind and apiVersion, also in check and diff mode
      kubernetes.core.k8s_info:
        kind: "{{ item.kind | default('ConfigMap') }}"
        namespace: "{{ item.within | default(omit) }}"
        name: "{{ item.name | default(omit) }}"
        label_selectors: "{{ item.labels | default(omit) }}"
        field_selectors: "{{ item.fields | default(omit) }}"
      check_mode: true
      diff: true
      register: found
      failed_when: >-
        found is changed or not found.api_found
        or found.resources | map(attribute='metadata.name') | list != item.finds
        or found.resources | rejectattr('apiVersion', 'eq', 'v1') | list != []
        or found.resources | rejectattr('kind', 'in', ['ConfigMap', 'Namespace']) | list != []
      loop:
        - {finds: [a], within: "{{ ns }}", name: a}
        - {finds: [], within: "{{ ns }}", name: missing}
        - {finds: [], within: "{{ ns }}-missing"}
        - {finds: [], name: a}
        - {finds: [a], within: "{{ ns }}", name: a, labels: [tier=back]}
        - {finds: [a, b], kind: configmaps, labels: ["run={{ ns }}"]}
        - {finds: [b], kind: cm, labels: ["run = {{ ns }}", "tier in (back, side)"]}
        - {finds: [a], fields: [metadata.name=a, "metadata.namespace={{ ns }}"]}
        - {finds: ["{{ ns }}"], kind: Namespace, within: ignored, name: "{{ ns }}"}

    - name: Hide some fields
      kubernetes.core.k8s_info:
        kind: ConfigMap
        namespace: "{{ ns }}"
        label_selectors: [tier=front]
        hidden_fields: [metadata.managedFields, "metadata.annotations[example.com/key]"]
      register: hidden

    - name: Ask for a kind that the cluster doesn't have
      kubernetes.core.k8s_info: {api_version: example.com/v1, kind: Nope}
      register: unknown

    - name: Ask as someone with no rights
      tags: ["differs:messages"]
      kubernetes.core.k8s_info: {kind: ConfigMap, namespace: "{{ ns }}", impersonate_user: nobody}
      register: refused
      ignore_errors: true

    - name: Leave out the kind
      kubernetes.core.k8s_info: {name: a}
      register: kindless
      ignore_errors: true

    - name: Check the answers
      ansible.builtin.assert:
        that:
          - "hidden.resources[0].data == {'k': 'v'}"
          - "'managedFields' not in hidden.resources[0].metadata"
          - "'annotations' not in hidden.resources[0].metadata"
          - not unknown.api_found and unknown.resources == []
          - unknown.msg is match('Failed to find API for resource')
          - refused is failed and 'resources' not in refused and 'nobody' in refused.msg
          - "'missing required arguments: kind' in kindless.msg"
