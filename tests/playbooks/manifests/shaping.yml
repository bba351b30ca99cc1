- name: append_hash and hidden_fields shape names and results
  hosts: localhost
  gather_facts: false
  module_defaults:
    kubernetes.core.k8s: {namespace: "{{ ns }}"}
  tasks:
    - name: Hash the names, twice
      kubernetes.core.k8s:
        append_hash: true
        definition:
          - {kind: ConfigMap, metadata: {name: config-map-test}, data: {hello: world}}
          - {kind: ConfigMap, metadata: {name: a}, data: {k: "<é>"}}
          - {kind: Secret, metadata: {name: a}, data: {k: eA==}}
          - {kind: ServiceAccount, metadata: {name: a}}
      loop: [1, 2]
      register: hashed

    - name: Only ConfigMaps and Secrets got a hash
      ansible.builtin.assert:
        that:
          - hashed.results | map(attribute='changed') | list == [true, false]
          - hashed.results[0].result.results | map(attribute='result.metadata.name') | list == names
      vars:
        names: [config-map-test-5khcd6g5kk, a-kg6f44kf8f, a-c8275689h4, a]

    - name: Create, change a hidden field, then change a visible one too
      tags: ["differs:diff-objects"]
      kubernetes.core.k8s:
        hidden_fields: [metadata.managedFields, data.stamp, "metadata.annotations[example.com/stamp]"]
        definition:
          kind: ConfigMap
          metadata: {name: hidden, annotations: {example.com/stamp: "{{ item.stamp }}"}}
          data: "{{ item }}"
      loop: [{stamp: a, shown: a}, {stamp: b, shown: a}, {stamp: c, shown: b}]
      diff: true
      register: hidden

    - name: Hidden fields are in no result or diff, and are no change
      ansible.builtin.assert:
        that:
          - hidden.results | map(attribute='changed') | list == [true, false, true]
          - hidden.results[0].result.metadata.resourceVersion != hidden.results[1].result.metadata.resourceVersion
          - "hidden.results[2].result.data == {'shown': 'b'}"
          - hidden.results[2].result.metadata.keys() | intersect(['annotations', 'managedFields']) | length == 0
          - "hidden.results[2].diff.after.data == {'shown': 'b'}"
          - "'stamp' not in hidden.results[2].diff | to_json"
