- name: wait_for
  hosts: localhost
  gather_facts: false
  module_defaults:
    group/kubernetes.core.k8s: {namespace: "{{ ns }}"}
  tasks:
    - name: Bad lists are refused
      kubernetes.core.k8s: "{{ {'kind': 'ConfigMap', 'name': 'never'} | combine(item) }}"
      loop:
        - {wait_for: ["jsonpath={.data[}"]}
        - {wait_for: [delete, ready]}
        - {wait_for: [ready], state: absent}
        - {wait_for: [ready], wait_condition: {type: Ready}}
      register: refused
      ignore_errors: true

    - name: Check mode does not wait
      kubernetes.core.k8s: {kind: ConfigMap, name: never, wait_for: [condition=Never]}
      check_mode: true
      diff: true
      register: checked

    - name: Neither wrote anything
      kubernetes.core.k8s_info: {kind: ConfigMap, name: never, wait_for: [create], wait_timeout: 0}
      register: nothing
      ignore_errors: true

    - name: The wait follows all the writes, and its cause hides a Secret
      kubernetes.core.k8s:
        definition:
          - {kind: Secret, metadata: {name: first}, stringData: {a: hunter22}}
          - {kind: ConfigMap, metadata: {name: second, finalizers: [example.com/hold]}, data: {a: b}}
        wait_for: ["jsonpath={.data.a}=b"]
        wait_timeout: 0
      register: both
      ignore_errors: true

    - name: A controller writes the status
      community.okd.k8s:
        definition: {kind: PodDisruptionBudget, apiVersion: policy/v1, metadata: {name: a}, spec: {minAvailable: 1}}
        wait_for: [ready, condition=disruptionallowed=false, "jsonpath={.status.observedGeneration}=1"]
      loop: [first, again]
      register: budget

    - name: An object that is not there to patch does not pass
      kubernetes.core.k8s: {kind: ConfigMap, name: never, state: patched, wait_for: [ready], wait_timeout: 0}
      register: unpatched
      ignore_errors: true

    - name: A finalizer holds a deletion
      kubernetes.core.k8s: {kind: ConfigMap, name: second, state: absent, wait_for: [delete], wait_timeout: 0}
      register: held
      ignore_errors: true

    - name: A reader sees that too
      kubernetes.core.k8s_info: {kind: ConfigMap, name: second, wait_for: [delete], wait_timeout: 0}
      register: seen
      ignore_errors: true

    - name: Release it
      kubernetes.core.k8s_json_patch:
        kind: ConfigMap
        name: second
        patch: [{op: remove, path: /metadata/finalizers}]
        wait_for: [delete]

    - name: What is gone needs no wait
      kubernetes.core.k8s_info: {kind: ConfigMap, name: second, wait_for: [delete]}
      register: gone

    - name: Check the results
      ansible.builtin.assert:
        that:
          - refused.results | map(attribute='msg') | select('match', 'wait_for') | list | length == 4
          - checked is changed
          - nothing is failed and 'nothing was found' in nothing.msg
          - both is failed and 'does not have the wanted value' in both.msg and 'aHVudGVy' not in both.msg
          - both.result.results[1].changed
          - budget.results | map(attribute='changed') | list == [true, false]
          - budget.results[0].result.status.observedGeneration == 1
          - unpatched is failed and 'it does not exist' in unpatched.msg
          - held is failed and 'example.com/hold' in held.msg
          - seen is failed and 'example.com/hold' in seen.msg
          - gone.resources == []
