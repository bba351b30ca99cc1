# needs: pods
- name: What ends, or is rolled out in part, is ready too
  hosts: localhost
  gather_facts: false
  vars_files: [vars/pods.yml]
  module_defaults:
    # A wait that polled would outlast the test.
    group/kubernetes.core.k8s: {namespace: "{{ ns }}", wait: true, wait_sleep: 600}
  tasks:
    - name: Run a Job and a pod that exit 0
      kubernetes.core.k8s:
        parallel: true
        definition:
          - {apiVersion: batch/v1, kind: Job, metadata: {name: good}, spec: "{{ job_spec }}"}
          - kind: Pod
            metadata: {name: once}
            spec: {restartPolicy: Never, containers: ["{{ completes }}"]}
      vars: {container: "{{ completes }}"}
      register: ended

    - name: A Job that fails fails the task
      kubernetes.core.k8s: {kind: Job, name: bad, definition: {spec: "{{ job_spec }}"}}
      vars: {container: "{{ crashes }}"}
      register: bad
      ignore_errors: true
      tags: ["differs:job-wait"]

    - name: So does a wait for Complete
      tags: ["differs:job-wait"]
      kubernetes.core.k8s: {kind: Job, name: bad, wait_condition: {type: Complete}}
      register: incomplete
      ignore_errors: true

    - name: A wait for either end passes
      kubernetes.core.k8s_info: {kind: Job, name: bad, wait_for_any: [condition=Complete, condition=Failed]}

    - name: Create a StatefulSet
      tags: ["differs:watch"]
      kubernetes.core.k8s:
        kind: StatefulSet
        name: db
        definition:
          spec: "{{ workload_spec | combine({'replicas': 2, 'podManagementPolicy': 'Parallel'}) }}"
      vars: {app: db, container: "{{ sleeps }}"}

    - name: Update its upper half
      tags: ["differs:partition"]
      kubernetes.core.k8s:
        kind: StatefulSet
        name: db
        definition:
          spec:
            updateStrategy: {rollingUpdate: {partition: 1}}
            template: {metadata: {labels: {version: new}}}
      register: partitioned

    - name: Check the results
      ansible.builtin.assert:
        that:
          - ended.result.results[0].result.status.succeeded == 1
          - ended.result.results[1].result.status.phase == 'Succeeded'
          - bad is failed and bad is changed and 'BackoffLimitExceeded' in bad.msg and 'no database' in bad.log
          - incomplete is failed and 'Timed out' not in incomplete.msg
          - "'BackoffLimitExceeded' in incomplete.msg and 'exit code 3' in incomplete.msg"
          - partitioned.result.status.updatedReplicas == 1 and partitioned.result.status.readyReplicas == 2
          - partitioned.duration < 120
