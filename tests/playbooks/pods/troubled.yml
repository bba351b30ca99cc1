# needs: pods
# since: 1.29
# uncompared
- name: Logs and commands reach pods that are not ready
  hosts: localhost
  gather_facts: false
  module_defaults:
    group/kubernetes.core.k8s: {namespace: "{{ ns }}"}
  vars:
    base: {image: "registry.test/busybox:1"}
    idle: "{{ base | combine({'name': 'main', 'command': ['sh', '-c', 'echo serving; exec sleep 600']}) }}"
  tasks:
    - name: Start pods that are unready, fail in an init container, are never scheduled, and are slow to stop
      kubernetes.core.k8s:
        kind: Pod
        definition:
          - metadata: {name: unready, labels: {app: web}}
            spec:
              terminationGracePeriodSeconds: 0
              readinessGates: [{conditionType: example.com/never}]
              initContainers:
                - "{{ base | combine({'name': 'init', 'command': ['printf', 'migrated']}) }}"
                - "{{ base | combine({'name': 'side', 'restartPolicy': 'Always', 'command': ['sh', '-c', 'echo proxy; exec sleep 600']}) }}"
              containers: ["{{ idle }}"]
          - metadata: {name: failing, labels: {app: web}}
            spec:
              restartPolicy: Never
              initContainers: ["{{ base | combine({'name': 'init', 'command': ['sh', '-c', 'echo no database; exit 1']}) }}"]
              containers: ["{{ idle }}"]
          - metadata: {name: pending, labels: {app: web}}
            spec: {nodeSelector: {no-such: node}, containers: ["{{ idle }}"]}
          - metadata: {name: leaving, labels: {app: web}}
            spec: {terminationGracePeriodSeconds: 600, containers: ["{{ idle }}"]}
          - metadata: {name: restarted}
            spec:
              terminationGracePeriodSeconds: 0
              volumes: [{name: state, emptyDir: {}}]
              containers:
                - "{{ idle }}"
                - name: once
                  image: "{{ base.image }}"
                  command: [sh, -c, "[ -e /state/ran ] && exec sleep 600; touch /state/ran; echo crashed; exit 1"]
                  volumeMounts: [{name: state, mountPath: /state}]
    - name: A log waits only until there is one
      kubernetes.core.k8s_log: {workload: "pod/{{ item }}"}
      loop: [unready, failing, leaving]
      register: single
    - name: Wait for the restart
      kubernetes.core.k8s_info: {kind: Pod, name: restarted, wait_for: ["jsonpath={.status.containerStatuses[1].restartCount}=1"]}
    - name: Start to delete a pod
      kubernetes.core.k8s: {kind: Pod, name: leaving, state: absent}
    - name: Add an ephemeral container
      kubernetes.core.k8s:
        kind: Pod
        name: unready
        subresource: ephemeralcontainers
        definition: {spec: {ephemeralContainers: ["{{ base | combine({'name': 'debug', 'command': ['echo', 'debugged']}) }}"]}}
    - name: Wait for its end
      kubernetes.core.k8s_info: {kind: Pod, name: unready, wait_for: ["jsonpath={.status.ephemeralContainerStatuses[0].state.terminated}"]}

    - name: Read every log, in check mode too
      kubernetes.core.k8s_log: {label_selectors: [app=web], all_pods: true, all_containers: true}
      check_mode: "{{ item }}"
      diff: true
      loop: [true, false]
      register: every
    - name: Read the earlier runs that there are
      kubernetes.core.k8s_log: {name: restarted, all_containers: true, previous: true}
      register: previous
    - name: Run in every pod
      kubernetes.core.k8s_exec: {label_selectors: [app=web], all_pods: true, command: hostname, wait_timeout: 1}
      register: ran
      failed_when: "'1 of 2 pods failed' not in ran.msg or 'pending (' not in ran.msg"
    - name: Each of these fails
      kubernetes.core.k8s_log: "{{ item.options }}"
      loop:
        - {options: {name: unready, all_containers: true, previous: true}, says: previous terminated container}
        - {options: {workload: pod/pending, wait_timeout: 0}, says: not PodScheduled}
        - {options: {workload: pod/unready, container: typo}, says: container typo is not valid}
      register: bad
      failed_when: item.says not in bad.msg
    - name: Finish the deletion
      kubernetes.core.k8s: {kind: Pod, name: leaving, state: absent, delete_options: {gracePeriodSeconds: 1}}
    - name: Nothing that has a log or runs was left out
      ansible.builtin.assert:
        that:
          - single.results | map(attribute='container') | list == ['main', 'init', 'main']
          - every.results[0].pods == every.results[1].pods and every is not changed
          - every.results[0].pods | items2dict('pod', 'log') == logs
          - "'Pod pending was left out' in every | to_json"
          - previous.log == 'crashed\n'
          - ran.pods | map(attribute='pod') | list == ['pending', 'unready'] and ran.pods[1].stdout == 'unready\n'
      vars:
        logs: {failing: "no database\n", leaving: "serving\n", unready: "migrated\nproxy\nserving\ndebugged\n"}
