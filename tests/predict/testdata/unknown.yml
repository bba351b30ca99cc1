# Run with --check. No wait may last: each has a timeout beyond the test's own.
- name: What only controllers would do is unknown, and a typo still fails
  hosts: localhost
  gather_facts: false
  vars:
    new: "{{ ns }}-new"
  module_defaults:
    kubernetes.core.k8s_info: {namespace: "{{ new }}", wait_timeout: 3600}
  tasks:
    - kubernetes.core.k8s:
        definition:
          - {apiVersion: v1, kind: Namespace, metadata: {name: "{{ new }}"}}
          - apiVersion: apps/v1
            kind: Deployment
            metadata: {name: web, namespace: "{{ new }}"}
            spec:
              selector: {matchLabels: {app: web}}
              template:
                metadata: {labels: {app: web}}
                spec: {containers: [{name: web, image: "registry.test/busybox:1"}]}
    - kubernetes.core.k8s_info: {kind: Deployment, name: web, wait: true, wait_condition: {type: Available}}
      register: deployment
    - kubernetes.core.k8s_info: {kind: Pod, label_selectors: [app=web], wait_for: [ready]}
      register: pods
    - kubernetes.core.k8s_info: {api_version: "{{ ns }}.test/v1", kind: Operated, wait_for_kind: true}
      register: operated
    - kubernetes.core.k8s_info: {kind: ConfigMap, name: typo, wait_for: [ready]}
      register: typo
      ignore_errors: true
    - kubernetes.core.k8s_log: {kind: Deployment, api_version: apps/v1, name: web, namespace: "{{ new }}"}
      register: log
    - kubernetes.core.k8s_cp: {workload: deploy/web, namespace: "{{ new }}", content: x, remote_path: /x, wait_timeout: 3600}
      register: copied
    - kubernetes.core.k8s_rollback: {kind: Deployment, api_version: apps/v1, name: web, namespace: "{{ new }}"}
      register: rollback
    - name: A Job that is not kept leaves its name free
      kubeplay.core.k8s_job: {name: once, namespace: "{{ new }}", image: "registry.test/busybox:1"}
      loop: [1, 2]
      register: jobs
    - ansible.builtin.assert:
        that:
          - jobs.results | selectattr('unknown', 'defined') | list | length == 2
          - deployment.resources | length == 1 and deployment.unknown is undefined
          - pods.resources == [] and pods.unknown | length == 1
          - typo is failed
          - "[operated, log, copied, rollback] | select('skipped') | selectattr('unknown', 'defined') | list | length == 4"
