# needs: pods
- name: A wait that fails says why
  hosts: localhost
  gather_facts: false
  vars_files: [vars/pods.yml]
  module_defaults:
    # A wait that polled would outlast the test.
    group/kubernetes.core.k8s: {namespace: "{{ ns }}", wait: true, wait_sleep: 600}
  tasks:
    - name: A strict wait ends at an image that can't be had
      kubernetes.core.k8s:
        strict: true
        parallel: true
        continue_on_error: true
        definition:
          - {apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: "{{ workload_spec }}"}
          - {apiVersion: apps/v1, kind: DaemonSet, metadata: {name: web}, spec: "{{ workload_spec }}"}
          - {apiVersion: apps/v1, kind: StatefulSet, metadata: {name: web}, spec: "{{ workload_spec }}"}
          - {apiVersion: batch/v1, kind: Job, metadata: {name: web}, spec: "{{ job_spec }}"}
      vars: {app: web, container: "{{ unpullable }}"}
      register: unpulled

    - name: Wait until the kubelet has told of it
      tags: ["differs:watch"]
      kubernetes.core.k8s_info:
        kind: Event
        field_selectors: [reason=ErrImageNeverPull, "involvedObject.name=web-0"]

    - name: Any other wait uses its time
      tags: ["differs:wait-failure"]
      kubernetes.core.k8s: {kind: StatefulSet, name: web, wait_timeout: 1}
      register: late
      ignore_errors: true

    - name: Wait for many under one deadline
      tags: ["differs:wait-failure"]
      kubernetes.core.k8s_info: {kind: Pod, label_selectors: [app=web], wait_timeout: 1}
      register: many
      ignore_errors: true

    - name: The broken revision's pods don't stop a strict wait for the mended one
      kubernetes.core.k8s:
        strict: true
        parallel: true
        definition:
          - {apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: "{{ workload_spec }}"}
          - {apiVersion: apps/v1, kind: DaemonSet, metadata: {name: web}, spec: "{{ workload_spec }}"}
      vars: {app: web, container: "{{ sleeps }}"}

    - name: A strict wait ends at a crash loop
      kubernetes.core.k8s: {kind: Deployment, name: crash, strict: true, definition: {spec: "{{ workload_spec }}"}}
      vars: {app: crash, container: "{{ crashes }}"}
      register: crashed
      ignore_errors: true

    - name: Wait for a Job that fails
      tags: ["differs:wait-failure"]
      kubernetes.core.k8s: {kind: Job, api_version: batch/v1, name: migrate, wait_condition: {type: Complete}, definition: {spec: "{{ job_spec }}"}}
      vars: {app: migrate, container: "{{ crashes }}"}
      register: job
      ignore_errors: true

    - name: Check the messages
      ansible.builtin.assert:
        that:
          - causes | select('search', 'strict ends the wait at pod .*/web-.*. container main. ErrImageNeverPull') | list | length == 4
          - late.msg is match('"StatefulSet" "web". Timed out waiting on resource. 0 of 1 ready')
          - "ns ~ '/web-0: container main: ErrImageNeverPull' in late.msg and 'last Event: ' in late.msg"
          - late.duration >= 1 and late.method == 'update' and late.result.metadata.name == 'web'
          - many.msg is match('Failed to gather information about Pod.s. even after waiting for 1 seconds')
          - many.resources | length >= 3
          - many.resources | map(attribute='metadata.name') | reject('in', many.msg) | list == []
          - "'no database' in job.log and 'no database' in crashed.log and 'no database' not in job.msg"
          - crashed is failed and crashed is changed
          - "'strict ends the wait' in crashed.msg and 'exit code 3' in crashed.msg"
      vars:
        causes: "{{ unpulled.result.results | map(attribute='error.msg') | list }}"
