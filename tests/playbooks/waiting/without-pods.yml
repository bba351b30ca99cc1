# needs: pods
# No pod runs, but the scheduler comes only with the node.
- name: Waits for what never comes, never goes, or may only be read
  hosts: localhost
  gather_facts: false
  module_defaults:
    group/kubernetes.core.k8s: {namespace: "{{ ns }}"}
  tasks:
    - name: Create a pod that can't be scheduled, a held ConfigMap, and a role that may only get pods
      kubernetes.core.k8s:
        definition:
          - kind: Pod
            metadata: {name: nowhere}
            spec: {nodeSelector: {no-such: node}, containers: [{name: main, image: "registry.test/busybox:1"}]}
          - {kind: ConfigMap, metadata: {name: held, finalizers: [example.com/hold]}}
          - apiVersion: rbac.authorization.k8s.io/v1
            kind: Role
            metadata: {name: getter}
            rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]
          - apiVersion: rbac.authorization.k8s.io/v1
            kind: RoleBinding
            metadata: {name: getter}
            roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: getter}
            subjects: [{kind: User, name: getter}]

    - name: Wait for the scheduler's refusal with that role
      kubernetes.core.k8s_info:
        kind: Pod
        name: nowhere
        impersonate_user: getter
        wait: true
        wait_sleep: 1
        wait_condition: {type: PodScheduled, status: false}
      register: polled
      until: polled is not failed
      delay: 1

    - name: Time out with that role
      tags: ["differs:wait-failure"]
      kubernetes.core.k8s_info: {kind: Pod, name: nowhere, impersonate_user: getter, wait: true, wait_timeout: 1}
      register: late
      ignore_errors: true

    - name: Wait for nothing
      kubernetes.core.k8s_info: {kind: Pod, name: missing, wait: true, wait_timeout: 1}
      register: nothing

    - name: A wait whose result nobody reads is a gate
      tags: ["differs:empty-wait"]
      block:
        - name: Wait for an object, a kind, and a name with no namespace
          kubernetes.core.k8s_info: "{{ item | combine({'wait': true, 'wait_timeout': 0}) }}"
          loop: [{kind: Pod, label_selectors: [app=missing]}, {kind: NoSuchKind}, {kind: Pod, name: nowhere, namespace: ""}]
      rescue:
        - name: Keep the messages
          ansible.builtin.set_fact: {gates: "{{ ansible_failed_result.results | map(attribute='msg') | list }}"}

    - name: Wait for a deletion that a finalizer holds
      kubernetes.core.k8s: {kind: ConfigMap, name: held, state: absent, wait: true, wait_timeout: 1}
      register: held
      ignore_errors: true

    - name: Let it go
      kubernetes.core.k8s: {kind: ConfigMap, name: held, state: patched, merge_type: merge, definition: {metadata: {finalizers: []}}}

    - name: Delete the pod and wait
      kubernetes.core.k8s: {kind: Pod, name: nowhere, state: absent, wait: true}
      register: deleted

    - name: Check the results
      ansible.builtin.assert:
        that:
          - polled.resources | length == 1
          - "'Timed out' in late.msg and 'Unschedulable' in late.msg and 'Event' not in late.msg"
          - nothing.resources == [] and nothing.api_found
          - gates | length == 3 and 'app=missing' in gates[0]
          - "'nothing to wait for' in gates[1] and 'without namespace' in gates[2]"
          - held is failed and held is changed and 'example.com/hold' in held.msg
          - deleted is changed and deleted.duration is integer
