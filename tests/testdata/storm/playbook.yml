# Each host is one seed. A rerun leaves out, in `skip`, what is meant to happen only once and has happened.
- name: Work through a storm
  hosts: all
  connection: local
  strategy: free
  gather_facts: false
  collections: [kubernetes.core]
  module_defaults:
    group/kubernetes.core.k8s: {kubeconfig: "{{ config }}", request_timeout: 18}
  tasks:
    - name: objects
      k8s:
        namespace: "{{ space }}"
        definition:
          - {kind: ConfigMap, metadata: {name: first}, data: {step: new}}
          - {kind: ConfigMap, metadata: {name: second}, data: {step: new}}
          - {kind: ConfigMap, metadata: {name: old}, data: {step: new}}
    - name: append
      k8s_json_patch:
        api_version: rbac.authorization.k8s.io/v1
        kind: Role
        namespace: "{{ space }}"
        name: growing
        patch: [{op: add, path: /rules/-, value: {apiGroups: [""], resources: [pods], verbs: [get]}}]
      when: "'append' not in skip"
    - name: generate
      k8s: {namespace: "{{ space }}", kind: ConfigMap, generate_name: generated-, definition: {data: {step: new}}}
      when: "'generate' not in skip"
    # The Job has no pods, and its controller ends it at its deadline.
    - name: wait
      k8s:
        server_side_apply: {field_manager: storm}
        apply: true
        wait: true
        wait_condition: {type: Failed}
        definition:
          apiVersion: batch/v1
          kind: Job
          metadata: {name: timer, namespace: "{{ space }}"}
          spec:
            parallelism: 0
            completions: 1
            activeDeadlineSeconds: 2
            template: {spec: {restartPolicy: Never, containers: [{name: main, image: "registry.test/busybox:1"}]}}
      register: waited
      failed_when: waited is failed or 'Failed' not in waited.result.status.conditions | map(attribute='type')
    - name: delete
      k8s: {namespace: "{{ space }}", kind: ConfigMap, name: doomed, state: absent, wait: true}
    - name: set
      k8s: {namespace: "{{ space }}", kind: ServiceAccount, prune: {set: storm}, definition: [{metadata: {name: both}}, {metadata: {name: one}}]}
      when: "'set' not in skip"
    - name: prune
      k8s: {namespace: "{{ space }}", kind: ServiceAccount, prune: {set: storm}, definition: [{metadata: {name: both}}, {metadata: {name: two}}]}
    # Its wait can never end, so each of these must go back to the release that the test has made.
    - name: atomic-client-side
      k8s: &failing
        namespace: "{{ space }}"
        atomic: true
        apply: true
        wait_for: ["jsonpath={.never}"]
        wait_timeout: 1
        definition:
          - {kind: ConfigMap, metadata: {name: atomic-changed}, data: {step: failing}}
          - {kind: ConfigMap, metadata: {name: atomic-created}, data: {step: failing}}
      register: released
      changed_when: &rolled_back released.rolled_back | default([]) | length == 2
      failed_when: &not_rolled_back "'Timed out waiting' not in released.msg or 'The task was rolled back.' not in released.msg"
    - name: atomic-server-side
      k8s:
        <<: *failing
        server_side_apply: {field_manager: storm, force_conflicts: true}
        prune: {set: atomic}
        wait_timeout: "{{ lock_timeout }}"
      register: released
      changed_when: *rolled_back
      failed_when: *not_rolled_back
    # This one fails only through a fault.
    - name: release
      k8s:
        namespace: "{{ space }}"
        atomic: true
        definition:
          - {kind: ConfigMap, metadata: {name: release-one}, data: {step: new}}
          - {kind: ConfigMap, metadata: {name: release-two}, data: {step: new}}
    - name: install
      helm: {name: storm, namespace: "{{ space }}", chart_ref: "{{ playbook_dir }}/chart", values: {step: one}, wait: true}
      when: "'install' not in skip"
    - name: upgrade
      helm: {name: storm, namespace: "{{ space }}", chart_ref: "{{ playbook_dir }}/chart", values: {step: two}}
    - name: put-directory
      k8s_cp: {namespace: "{{ ns }}", pod: box, container: root, local_path: "{{ source }}/", remote_path: "/work/{{ space }}/tree"}
    - name: put-file
      k8s_cp: {namespace: "{{ ns }}", pod: box, container: root, local_path: "{{ source }}/big", remote_path: "/work/{{ space }}/file"}
    - name: exec
      k8s_exec: {namespace: "{{ ns }}", pod: box, container: root, argv: [sh, -c, "echo ran | tee -a /work/{{ space }}/runs"]}
      register: ran
      failed_when: ran is failed or ran.stdout_lines != ['ran']
      when: "'exec' not in skip"
    - name: get-directory
      k8s_cp: {namespace: "{{ ns }}", pod: box, container: root, state: from_pod, remote_path: "/work/{{ space }}/tree/", local_path: "{{ back }}"}
    - name: drain
      k8s_drain: {name: "{{ space }}", pod_selectors: [app=storm], delete_options: {force: true, terminate_grace_period: 0, wait_timeout: 60}}
