- name: Custom resources, with their CRD and namespace in the same task
  hosts: localhost
  gather_facts: false
  vars:
    group: "{{ ns }}.test"
    extra: "{{ ns }}-extra"
    crd:
      apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      metadata: {name: "allowlists.{{ group }}"}
      spec:
        group: "{{ group }}"
        scope: Namespaced
        names: {kind: AllowList, plural: allowlists, listKind: AllowLists}
        versions:
          - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
    list: {apiVersion: "{{ group }}/v1", kind: AllowList, metadata: {name: office, namespace: "{{ extra }}"}, spec: {hosts: [a, b], note: x}}
    backwards: ["{{ list }}", "{{ crd }}", {kind: Namespace, metadata: {name: "{{ extra }}"}}]
  tasks:
    - name: Trial
      tags: ["differs:prerequisites"]
      block:
        - name: Write them backwards, in check mode, then twice
          kubernetes.core.k8s: {definition: "{{ backwards }}"}
          check_mode: "{{ item == 'check' }}"
          loop: [check, first, second]
          register: runs
        - name: It works the first time, and results keep the input's order
          ansible.builtin.assert:
            that:
              - runs.results | map(attribute='changed') | list == [true, true, false]
              - runs.results[0].result.results | map(attribute='method') | unique | list == ['create']
              - runs.results[1].result.results | map(attribute='result.kind') | list == ['AllowList', 'CustomResourceDefinition', 'Namespace']
              - runs.results[1].result.results | map(attribute='method') | unique | list == ['create']

        - name: Merge
          kubernetes.core.k8s: {definition: "{{ list | combine({'spec': {'hosts': ['c']}}) }}"}
          register: merged
        - name: Insist on a strategic merge
          kubernetes.core.k8s: {definition: "{{ list }}", merge_type: strategic-merge}
          register: strategic
          ignore_errors: true
        - name: Replace, twice
          kubernetes.core.k8s: {force: true, definition: "{{ list | combine({'spec': {'hosts': ['d']}}) }}"}
          loop: [1, 2]
          register: replaced
        - name: Apply, then apply less, twice
          kubernetes.core.k8s: {apply: true, definition: "{{ list | combine({'spec': item}) }}"}
          loop: [{a: 1, b: 2}, {a: 1}, {a: 1}]
          register: applied
        - name: Write a status that has no subresource
          kubernetes.core.k8s: {definition: "{{ list | combine({'spec': {}, 'status': {'phase': 'done'}}) }}"}
          register: status
        - name: Each way of writing works on a custom kind
          ansible.builtin.assert:
            that:
              - merged.result.spec == dict(hosts=['c'], note='x')
              - strategic is failed and strategic.reason == 'Unsupported Media Type'
              - replaced.results[0].result.spec == dict(hosts=['d']) and replaced.results[1] is not changed
              - applied.results[1].result.spec == dict(hosts=['d'], a=1) and applied.results[2] is not changed
              - status is changed

        - name: Delete the CRD
          kubernetes.core.k8s: {state: absent, definition: "{{ crd }}", wait: true, wait_sleep: 1}
        - name: Delete its object
          kubernetes.core.k8s: {state: absent, definition: "{{ list }}"}
          register: gone
        - name: Write all three again, at once
          kubernetes.core.k8s: {definition: "{{ backwards }}", parallel: true, wait: true}
          register: staged
        - name: An object whose kind is gone is absent, and stages keep the order
          ansible.builtin.assert:
            that:
              - gone is not changed
              - staged.result.results | map(attribute='changed') | list == [true, true, false]
      always:
        - name: Remove the CRD and the namespace
          kubernetes.core.k8s: {state: absent, definition: "{{ backwards[1:] }}"}
