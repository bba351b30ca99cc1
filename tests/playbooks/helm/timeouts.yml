# needs: pods
- name: A limit that kubernetes.core keeps from Helm fails no task
  hosts: localhost
  gather_facts: false
  vars_files: [vars/objects.yml]
  vars:
    hook: >-
      {apiVersion: batch/v1, kind: Job, metadata: {name: hook, annotations: {helm.sh/hook: 'pre-install,pre-upgrade,pre-delete'}},
      spec: {template: {spec: {restartPolicy: Never, containers: [{name: work, image: 'registry.test/busybox:1', command: ['true']}]}}}}
  module_defaults:
    kubernetes.core.helm: {name: app, namespace: "{{ ns }}", chart_ref: "{{ given }}"}
  tags: ["differs:helm-result", "differs:helm-timeout"]
  tasks:
    - name: Without wait, give a wait_timeout that is too short, one with no unit, and a long one
      kubernetes.core.helm: {atomic: true, wait_timeout: "{{ item }}", values: {objects: ["{{ hook if item == '1ms' else settings }}"], limit: "{{ item }}"}}
      loop: [10m, "300", 1ms]
      register: deployed
    - name: An uninstall heeds wait_timeout
      kubernetes.core.helm: {state: absent, wait_timeout: 1m}
      check_mode: true
      register: limited
    - name: It outlasts a short timeout
      kubernetes.core.helm: {state: absent, timeout: 1ms}
      register: removed
    - name: Each says which limit it used
      ansible.builtin.assert:
        that:
          - deployed.results | map(attribute='command') | map('regex_search', '--timeout [^ ]+') | list == ['--timeout 10m', none, none]
          - "'Use timeout' in deployed | to_json and 'Use wait_timeout' in removed.warnings | to_json"
          - removed is changed and '--timeout' not in removed.command and '--timeout 1m' in limited.command
