# needs: pods
# uncompared
- name: Pods are chosen by what they belong to
  hosts: localhost
  gather_facts: false
  module_defaults:
    group/kubernetes.core.k8s: {namespace: "{{ ns }}"}
  vars:
    idle: {image: "registry.test/busybox:1", command: [sh, -c, "echo I am $HOSTNAME; exec sleep 3600"]}
  tasks:
    - name: Start a Deployment, and beside it a stranger with its labels that is never ready
      kubernetes.core.k8s:
        definition:
          - kind: Deployment
            metadata: {name: web}
            spec:
              replicas: 2
              selector: {matchLabels: {app: web}}
              template:
                metadata: {labels: {app: web}, annotations: {kubectl.kubernetes.io/default-container: main}}
                spec:
                  terminationGracePeriodSeconds: 0
                  containers: ["{{ idle | combine({'name': 'side', 'command': ['sleep', '3600']}) }}", "{{ idle | combine({'name': 'main'}) }}"]
          - {kind: Service, metadata: {name: web}, spec: {clusterIP: None, selector: {app: web}}}
          - kind: Job
            metadata: {name: once}
            spec: {template: {metadata: {labels: {app: web}}, spec: {restartPolicy: Never, containers: [{name: main, image: "{{ idle.image }}", command: [echo, done]}]}}}
          - {kind: Pod, metadata: {name: stranger, labels: {app: web, odd: "yes"}}, spec: {nodeSelector: {no-such: node}, containers: [{name: main, image: a, resources: {requests: {cpu: 1m}}}]}}
    - name: A command waits for a pod
      kubernetes.core.k8s_exec: {workload: deploy/web, command: hostname}
      register: first
    - name: Read the log of a Job
      kubernetes.core.k8s_log: {workload: job/once}
      register: job
      until: job.log == 'done\n'
      delay: 1
    - name: Wait for the rest
      kubernetes.core.k8s_info: {kind: "{{ item[0] }}", name: "{{ item[1] }}", wait: true}
      loop: [[Deployment, web], [Job, once]]
    - name: Copy in check mode, then twice
      kubernetes.core.k8s_cp: {workload: service/web, content: here, remote_path: /tmp/mark}
      check_mode: "{{ item == 'check' }}"
      loop: [check, first, second]
      register: copied
    - name: Run in every pod, and fail in one
      kubernetes.core.k8s_exec: {label_selectors: [app=web, "!odd"], all_pods: true, command: cat /tmp/mark}
      register: every
      failed_when: "'1 of 2 pods failed' not in every.msg"
    - name: Read every log
      kubernetes.core.k8s_log: {workload: deployments.apps/web, all_pods: true}
      register: logs
    - name: Each of these fails
      kubernetes.core.k8s_exec: "{{ {'command': 'id', 'wait_timeout': 0} | combine(item.options) }}"
      loop:
        - {options: {label_selectors: [odd]}, says: "stranger: not PodScheduled"}
        - {options: {label_selectors: [none]}, says: no pod matches}
        - {options: {label_selectors: []}, says: must hold a selector}
        - {options: {workload: job/once, wait_timeout: 600}, says: has ended}
        - {options: {workload: deployment/missing, wait_timeout: 600}, says: not found}
        - {options: {workload: deployment/}, says: must be KIND/NAME}
        - {options: {workload: nonsense/web}, says: has no kind nonsense}
        - {options: {workload: serviceaccount/default}, says: has no selector of pods}
        - {options: {workload: deployment/web, pod: a}, says: mutually exclusive}
        - {options: {pod: a, all_pods: true}, says: all_pods needs}
        - {options: {label_selectors: [app=web], impersonate_user: nobody}, says: cannot list the pods}
      register: refused
      failed_when: item.says not in refused.msg
    - name: Resize a pod in check mode, then twice
      kubernetes.core.k8s:
        kind: Pod
        name: stranger
        subresource: resize
        definition: {spec: {containers: [{name: main, resources: {requests: {cpu: 2m}}}]}}
      check_mode: "{{ item == 'check' }}"
      loop: [check, first, second]
      register: resized
    - name: Each task took the right pods
      ansible.builtin.assert:
        that:
          - first.pod is match('web-') and first.stdout_lines == [first.pod]
          - copied.results | map(attribute='changed') | list == [true, true, false]
          - every.pods | selectattr('rc', 'eq', 0) | map(attribute='pod') | list == [copied.results[1].pod]
          - every.pods | selectattr('failed') | map(attribute='stderr_lines') | map('length') | list == [1]
          - logs.pods | map(attribute='log_lines.0') | list == every.pods | map(attribute='pod') | map('regex_replace', '^', 'I am ') | list
          - resized.results | map(attribute='changed') | list == [true, true, false]
