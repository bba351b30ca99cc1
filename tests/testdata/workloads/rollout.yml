- name: Restarts, pauses and resumes
  hosts: localhost
  gather_facts: false
  module_defaults:
    group/kubeplay.core.k8s: {namespace: "{{ ns }}"}
  vars:
    first: "{{ r.rollouts[0] }}"
    history: "{{ first.history | map(attribute='revision') | list }}"
  tasks:
    # Every selector matches the revisions of all. No node fits, so stuck never becomes ready.
    - name: Make the workloads, and a role that may not read their history
      kubeplay.core.k8s:
        wait: "{{ item.wait }}"
        definition: |
          {% for kind, name, more in item.workloads %}
          ---
          apiVersion: apps/v1
          kind: {{ kind }}
          metadata: {name: {{ name }}, labels: {ready: "{{ item.wait | lower }}"}, annotations: {kubernetes.io/change-cause: first}}
          spec:
            {{ more }}
            selector: {matchLabels: {app: shared}}
            template:
              metadata: {labels: {app: shared}}
              spec: {nodeSelector: {node: none}, containers: [{name: app, image: "registry.test/{{ name }}:1"}]}
          {% endfor %}
          ---
          apiVersion: rbac.authorization.k8s.io/v1
          kind: Role
          metadata: {name: restarter}
          rules: [{apiGroups: [apps], resources: [statefulsets], verbs: [get, patch]}]
          ---
          apiVersion: rbac.authorization.k8s.io/v1
          kind: RoleBinding
          metadata: {name: restarter}
          roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: restarter}
          subjects: [{kind: User, name: restarter}]
      loop:
        - wait: false
          workloads:
            - [Deployment, stuck, "replicas: 1"]
            - [StatefulSet, manual, "updateStrategy: {type: OnDelete}"]
            - [StatefulSet, canary, "updateStrategy: {rollingUpdate: {partition: 1}}"]
        - wait: true
          workloads: [[Deployment, a, "replicas: 0"], [Deployment, b, "replicas: 0"], [DaemonSet, c, ""], [StatefulSet, d, "replicas: 0"]]

    - name: Check mode shows the change
      kubeplay.core.k8s_rollout: {kind: deploy, name: a, state: "{{ item.state }}", wait: true}
      check_mode: true
      diff: true
      register: r
      failed_when: r is not changed or item.shows not in r.diff[0].after | to_json or history != [1] or 'duration' in first
      loop: [{state: restarted, shows: restartedAt}, {state: paused, shows: paused}]

    - name: Each run gives each match one new revision
      kubernetes.core.k8s_rollout: {kind: "{{ item.0.kind }}", label_selectors: [ready=true], state: restarted, wait: true}
      register: r
      failed_when: >-
        r is failed or r is not changed
        or r.rollouts | map(attribute='name') | list != item.0.names
        or r.rollouts | map(attribute='revision') | unique | list != [item.1]
        or history != range(1, item.1 + 1) | list
        or first.history | selectattr('current') | map(attribute='revision') | list != [item.1]
        or first.history[0].images != ['registry.test/' ~ first.name ~ ':1']
        or first.history[0].change_cause != 'first'
        or first.history[0].created < first.result.metadata.creationTimestamp
        or not first.history[0].name.startswith(first.name ~ '-')
      loop: "{{ kinds | product([2, 3]) | list }}"
      vars:
        kinds: [{kind: Deployment, names: [a, b]}, {kind: DaemonSet, names: [c]}, {kind: StatefulSet, names: [d]}]

    - name: A pause is made once, and its wait does not need ready pods
      kubeplay.core.k8s_rollout: {kind: Deployment, name: stuck, state: paused, wait: true}
      register: r
      failed_when: r is failed or r.changed != item or not first.result.spec.paused or first.revision != 1
      loop: [true, false]

    - name: Each refusal names its cause
      kubeplay.core.k8s_rollout: "{{ {'kind': 'Deployment', 'state': 'restarted'} | combine(item.options) }}"
      register: r
      failed_when: r is changed or item.says not in r.msg | default('')
      loop:
        - {options: {label_selectors: [ready]}, says: "/stuck: it is paused"}
        - {options: {name: missing}, says: /missing was not found}
        - {options: {name: a, namespace: ""}, says: namespace is needed}
        - {options: {name: a, kind: ""}, says: kind is needed}
        - {options: {label_selectors: [" "]}, says: name or label_selectors is needed}
        - {options: {label_selectors: ["a in ("]}, says: "a in ("}
        - {options: {label_selectors: [no=match]}, says: matches no=match}
        - {options: {name: a, label_selectors: [ready]}, says: mutually exclusive}
        - {options: {name: a, kind: Job}, says: Cannot restart a Job}
        - {options: {name: c, kind: DaemonSet, state: paused}, says: Kubernetes pauses only Deployments}

    - name: A resume is made once, a timeout names the cause, and the refusals restarted nothing
      kubeplay.core.k8s_rollout: {kind: Deployment, label_selectors: [ready], state: resumed, wait: true, wait_timeout: 0}
      register: r
      failed_when: >-
        '"stuck": Timed out waiting on resource' not in r.msg | default('')
        or r.changed != item or r.rollouts | map(attribute='changed') | list != [false, false, item]
        or r.rollouts[2].result.spec.paused is defined
        or r.rollouts | map(attribute='revision') | list != [3, 3, 1]
      loop: [true, false]

    - name: What falls short of a whole restart is warned of
      kubeplay.core.k8s_rollout: {kind: StatefulSet, label_selectors: [ready=false], state: restarted}
      register: r
      failed_when: r is failed or r.rollouts | length != 2 or r is not changed

    - name: A history that may not be read does not fail the restart
      kubeplay.core.k8s_rollout: {kind: StatefulSet, name: d, state: restarted, impersonate_user: restarter}
      register: r
      failed_when: r is failed or r is not changed or 'history' in first
