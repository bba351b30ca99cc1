# The node has no kubelet, so an evicted pod lingers unless it gets no grace.
- name: A drain removes what it may, and says what it could not
  hosts: localhost
  gather_facts: false
  collections: [kubernetes.core]
  module_defaults:
    group/kubernetes.core.k8s: {name: "{{ ns }}"}
  vars:
    all_pods: {force: true, delete_emptydir_data: true}
  tasks:
    - name: Trial
      block:
        - name: Make a node with an unmanaged pod that holds data
          kubernetes.core.k8s:
            definition:
              - {apiVersion: v1, kind: Node, metadata: {name: "{{ ns }}"}}
              - apiVersion: v1
                kind: Pod
                metadata: {name: "{{ ns }}", namespace: "{{ ns }}"}
                spec:
                  nodeName: "{{ ns }}"
                  terminationGracePeriodSeconds: 77
                  containers: [{name: main, image: "registry.test/busybox:1"}]
                  volumes: [{name: data, emptyDir: {}}]
        - name: Drain
          tags: ["differs:drain-results", "differs:drain-options"]
          block:
            - name: Be refused
              kubernetes.core.k8s_drain: {delete_options: "{{ item }}"}
              loop: [{}, {delete_emptydir_data: true}, {wait_timeout: -1}]
              register: refused
              ignore_errors: true
            - name: Foresee
              k8s_drain: {delete_options: "{{ all_pods }}"}
              check_mode: true
              diff: true
              register: foreseen
            - name: Evict without waiting
              k8s_drain: {delete_options: "{{ all_pods }}"}
              register: evicted
            - name: Read the pod
              k8s_info: {kind: Pod, namespace: "{{ ns }}"}
              register: leaving
            - name: Time out
              k8s_drain: {delete_options: "{{ all_pods | combine({'wait_timeout': 1}) }}"}
              register: late
              tags: ["differs:drain-timeout"]
              ignore_errors: true
            - name: Give no grace, and wait without a limit
              k8s_drain: {delete_options: "{{ all_pods | combine({'terminate_grace_period': 0, 'wait_timeout': 0}) }}"}
              register: killed
              timeout: 30
        - name: Drain again, then uncordon and cordon
          tags: ["differs:drain-options"]
          k8s_drain: {state: "{{ item }}"}
          loop: [drain, uncordon, uncordon, cordon]
          register: states
        - name: Name no node
          k8s_drain: {name: "{{ ns }}-none"}
          register: missing
          ignore_errors: true
        - name: Check
          ansible.builtin.assert:
            that:
              - "'not managed by' in refused.results[0].msg and 'local storage' in refused.results[0].msg"
              - "'force: true' in refused.results[1].hint and 'local storage' not in refused.results[1].msg"
              - "'negative' in refused.results[2].msg"
              - foreseen is changed and foreseen.diff.before.pods == [ns ~ '/' ~ ns]
              - foreseen.changes | map(attribute='kind') | list == evicted.changes | map(attribute='kind') | list == ['Node', 'Pod']
              - evicted.changes | map(attribute='action') | list == ['update', 'delete'] and states.results[0].changes == []
              - evicted.result == 'node ' ~ ns ~ ' marked unschedulable. 1 Pod(s) deleted from node.'
              - leaving.resources[0].metadata.deletionGracePeriodSeconds == 77
              - late is failed and late is not changed and (ns ~ '/' ~ ns) in late.msg
              - killed is changed
              - states.results | map(attribute='changed') | list == [false, true, false, true]
              - missing.msg == 'Node ' ~ ns ~ '-none not found.'
      always:
        - name: Remove the node
          kubernetes.core.k8s: {kind: Node, state: absent}
