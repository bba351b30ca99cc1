- name: Taints are known by key and effect
  hosts: localhost
  gather_facts: false
  collections: [kubernetes.core]
  module_defaults:
    group/kubernetes.core.k8s: {name: "{{ ns }}"}
  vars:
    first: [{key: a, value: one, effect: NoSchedule}, {key: a, effect: PreferNoSchedule}, {key: b, effect: NoSchedule}]
  tasks:
    - name: Trial
      block:
        - name: Make a node
          kubernetes.core.k8s:
            definition: {apiVersion: v1, kind: Node, metadata: {labels: {myKey: x}}, spec: {providerID: paper}}
        - name: Foresee
          kubernetes.core.k8s_taint: {taints: "{{ first }}"}
          check_mode: true
          diff: true
          register: foreseen
          tags: ["differs:taint-group"]
        - name: Add
          kubernetes.core.k8s_taint: {name: "{{ ns }}", taints: "{{ first }}"}
          register: added
          tags: ["differs:taint-node"]
        - name: Add again
          k8s_taint: {name: "{{ ns }}", taints: "{{ first }}"}
          register: again
          tags: ["differs:taint-node"]
        - name: Set a value
          k8s_taint: {name: "{{ ns }}", taints: [{key: a, value: two, effect: NoSchedule}]}
          register: valued
          tags: ["differs:taint-node"]
        - name: Remove by key
          k8s_taint: {name: "{{ ns }}", state: absent, taints: [{key: a}]}
          register: removed
          tags: ["differs:taint-result"]
        - name: Remove again
          k8s_taint: {name: "{{ ns }}", state: absent, taints: [{key: a}, {key: b, effect: NoExecute}]}
          register: gone
          tags: ["differs:taint-result"]
        - name: Replace
          k8s_taint: {name: "{{ ns }}", replace: true, taints: [{key: c, effect: NoSchedule}]}
          register: replaced
          tags: ["differs:taint-node"]
        - name: Give bad taints
          k8s_taint: {name: "{{ ns }}", state: "{{ item.0 }}", taints: ["{{ item.1 }}"]}
          loop: [[present, {key: d}], [absent, {key: c, efect: NoExecute}]]
          register: bad
          ignore_errors: true
          tags: ["differs:taint-fields"]
        - name: Name no node
          k8s_taint: {name: "{{ ns }}-none", taints: "{{ first }}"}
          register: missing
          ignore_errors: true
        - name: Check
          ansible.builtin.assert:
            that:
              - foreseen is changed and 'a=one:NoSchedule' in foreseen.diff.after.taints
              - added.changes | map(attribute='name') | list == [ns] and again.changes == []
              - added is changed and again is not changed and valued is changed
              - added.result.api_version == 'v1' and added.result.spec.provider_id == 'paper'
              - added.result.metadata.labels.myKey == 'x' and added.result.spec.pod_cid_rs is none
              - valued.result.spec.taints | selectattr('key', 'eq', 'a') | map(attribute='value') | list == ['two', none]
              - removed is changed and gone is not changed
              - gone.result.spec.taints | map(attribute='key') | intersect(['a', 'b']) == ['b']
              - replaced.result.spec.taints | map(attribute='key') | list == ['c']
              - "'effect must be one of' in bad.results[0].msg and 'no efect' in bad.results[1].msg"
              - "'has not been found' in missing.msg"
      always:
        - name: Remove the node
          kubernetes.core.k8s: {kind: Node, state: absent}
