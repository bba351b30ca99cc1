# needs: pods
- name: Logs are found by pod, workload or selector
  hosts: localhost
  gather_facts: false
  module_defaults:
    group/kubernetes.core.k8s: {namespace: "{{ ns }}"}
  vars:
    image: registry.test/busybox:1
  tasks:
    - name: Run a Job, and a pod of two containers
      kubernetes.core.k8s:
        definition:
          - apiVersion: batch/v1
            kind: Job
            metadata: {name: count}
            spec:
              template:
                metadata: {labels: {app: count}}
                spec: {restartPolicy: Never, containers: [{name: main, image: "{{ image }}", command: [seq, "3"]}]}
          - kind: Pod
            metadata: {name: pair}
            spec:
              restartPolicy: Never
              containers:
                - {name: text, image: "{{ image }}", command: [echo, é]}
                - {name: bytes, image: "{{ image }}", command: [printf, 'a\377b\n']}
          - {kind: Service, metadata: {name: count}, spec: {clusterIP: None, selector: {app: count}}}
          - {kind: ConfigMap, metadata: {name: count}}
    - name: Wait until both have ended
      kubernetes.core.k8s_info: {kind: Pod, field_selectors: [status.phase=Succeeded], hidden_fields: [metadata.finalizers]}
      register: ended
      until: ended.resources | length == 2
      retries: 120
      delay: 1

    - name: Read by Job
      kubernetes.core.k8s_log: {api_version: batch/v1, kind: Job, name: count}
      register: by_job
    - name: Read by Service, in check mode
      kubernetes.core.k8s_log: {kind: Service, name: count, since_seconds: 600}
      check_mode: true
      diff: true
      register: by_service
    - name: Read the end, by selector
      kubernetes.core.k8s_log: {label_selectors: [app=count], tail_lines: "{{ item }}"}
      loop: [1, 0]
      register: tails
    - name: Read one container
      kubernetes.core.k8s_log: {name: pair, container: text}
      register: one
    - name: Read all
      kubernetes.core.k8s_log: {name: pair, all_containers: true}
      register: both
      tags: ["differs:exec-bytes"]
    - name: Each has the right text, and changed nothing
      ansible.builtin.assert:
        that:
          - by_job.log_lines == ['1', '2', '3', ''] and by_job is not changed
          - by_service.log == by_job.log
          - tails.results | map(attribute='log') | list == ['3\n', by_job.log]
          - one.log == 'é\n'
          - both.log_lines == ['é', 'a�b', ''] and 'not UTF-8' in both.warnings | to_json

    - name: Read a pod that is not there
      kubernetes.core.k8s_log: {name: nowhere, all_containers: true}
      register: nowhere
      failed_when: nowhere.msg != 'Pod ' ~ ns ~ '/nowhere not found.'
      tags: ["differs:exec-missing"]
    - name: Ask for what cannot be read
      kubernetes.core.k8s_log:
        kind: "{{ item.kind | default(omit) }}"
        name: "{{ item.name | default(omit) }}"
        container: "{{ item.container | default(omit) }}"
        label_selectors: "{{ item.labels | default(omit) }}"
        previous: "{{ item.previous | default(omit) }}"
        since_seconds: "{{ item.since | default(omit) }}"
      loop:
        - {name: nowhere, says: not found.}
        - {name: pair, says: a container name must be specified}
        - {name: pair, container: third, says: container third is not valid}
        - {name: pair, container: text, previous: true, says: previous terminated container}
        - {name: pair, since: soon, says: since_seconds must be a whole number}
        - {labels: [app=none], says: No pods in namespace}
        - {kind: ConfigMap, name: count, says: no selector of pods}
        - {says: name must be provided}
      register: bad
      failed_when: item.says not in bad.msg
      tags: ["differs:messages"]
