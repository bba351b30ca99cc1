- name: Scaling changes the objects that were asked for, and says so exactly
  hosts: localhost
  gather_facts: false
  collections: [kubernetes.core]
  module_defaults:
    group/kubernetes.core.k8s: {namespace: "{{ ns }}"}
  vars:
    pod: {nodeSelector: {node: none}, containers: [{name: app, image: "registry.test/busybox:1"}]}
  tasks:
    - name: Create workloads whose pods never start
      kubernetes.core.k8s:
        definition:
          - apiVersion: apps/v1
            kind: Deployment
            metadata: {name: a, labels: {tier: web}}
            spec: {replicas: 0, selector: {matchLabels: {app: a}}, template: {metadata: {labels: {app: a}}, spec: "{{ pod }}"}}
          - apiVersion: apps/v1
            kind: Deployment
            metadata: {name: b, labels: {tier: web}}
            spec: {replicas: 0, selector: {matchLabels: {app: b}}, template: {metadata: {labels: {app: b}}, spec: "{{ pod }}"}}
          - apiVersion: apps/v1
            kind: ReplicaSet
            metadata: {name: c}
            spec: {replicas: 0, selector: {matchLabels: {app: c}}, template: {metadata: {labels: {app: c}}, spec: "{{ pod }}"}}
          - apiVersion: v1
            kind: ReplicationController
            metadata: {name: c}
            spec: {replicas: 0, template: {metadata: {labels: {app: d}}, spec: "{{ pod }}"}}
          - apiVersion: batch/v1
            kind: Job
            metadata: {name: job}
            spec: {suspend: true, template: {spec: "{{ pod | combine({'restartPolicy': 'Never'}) }}"}}
          - apiVersion: rbac.authorization.k8s.io/v1
            kind: Role
            metadata: {name: editor}
            rules: [{apiGroups: [apps], resources: [deployments], verbs: ["*"]}]
          - apiVersion: rbac.authorization.k8s.io/v1
            kind: RoleBinding
            metadata: {name: editor}
            roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: editor}
            subjects: [{kind: User, name: editor}]

    - name: Check mode shows the change
      k8s_scale: {api_version: apps/v1, kind: Deployment, name: a, replicas: 1}
      check_mode: true
      diff: true
      register: r
      failed_when: >-
        r is not changed or r.result.spec.replicas != 1 or r.diff.before.spec.replicas != 0 or r.diff.after.spec.replicas != 1
    - ansible.builtin.assert:
        that: r.changes | map(attribute='action') | list == ['update']

    - name: The first run changes, and the second does not
      kubernetes.core.k8s_scale: {kind: Deployment, name: a, replicas: 1, current_replicas: "{{ item.from }}", wait: "{{ item.wait }}"}
      register: r
      failed_when: r.changed != (item.from == 0) or r.result.spec.replicas != 1 or ('duration' in r) != item.wait
      loop: [{from: 0, wait: false}, {from: 1, wait: true}]

    - name: A precondition that is not met leaves the object alone
      kubernetes.core.k8s_scale:
        api_version: apps/v1
        kind: Deployment
        name: a
        replicas: 5
        current_replicas: "{{ item.count | default(omit) }}"
        resource_version: "{{ item.version | default(omit) }}"
      register: r
      failed_when: r is changed or r.result != {}
      loop: [{count: 0}, {version: "0"}]

    - name: A task that changes nothing has an empty diff
      kubernetes.core.k8s_scale: "{{ {'api_version': 'apps/v1', 'kind': 'Deployment', 'replicas': 1} | combine(item) }}"
      diff: true
      register: r
      failed_when: r is changed or r.diff != {}
      loop: [{name: a}, {name: a, current_replicas: 7}]
    - ansible.builtin.assert:
        that: r.results | map(attribute='changes') | list == [[], []]

    - name: A selector takes each match, and waits for the pods to go
      kubernetes.core.k8s_scale: {api_version: apps/v1, kind: Deployment, label_selectors: [tier=web], replicas: 0, wait_sleep: 1}
      register: r
      failed_when: r.results | map(attribute='changed') | list != [true, false] or 'replicas' in r.results[0].result.status

    - name: A selector may match nothing
      kubernetes.core.k8s_scale: {api_version: apps/v1, kind: Deployment, label_selectors: [tier=none], replicas: 3}
      register: r
      failed_when: r is changed or r.result != {}

    - name: A file gives each of its workloads
      tags: ["differs:scale-definitions"]
      kubernetes.core.k8s_scale: {src: "{{ playbook_dir }}/files/two.yml", replicas: 0}
      register: r
      failed_when: r is changed or r.results | default([]) | map(attribute='result.metadata.name') | list != ['a', 'b']

    - name: A missing definition stops the task before any write, and several kinds are scaled
      tags: ["differs:scale-definitions"]
      kubernetes.core.k8s_scale:
        replicas: 1
        wait: false
        definition:
          - {apiVersion: v1, kind: Service, metadata: {name: a}}
          - {apiVersion: apps/v1, kind: Deployment, metadata: {name: a}}
          - {apiVersion: batch/v1, kind: Job, metadata: {name: job}}
          - {apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: "{{ item.name }}"}}
      check_mode: "{{ item.name == 'c' }}"
      register: r
      failed_when: r.results | default([]) | map(attribute='changed') | list != item.changed or item.says not in r.msg | default('')
      loop: [{name: missing, changed: [], says: was not found}, {name: c, changed: [true, true], says: ""}]

    - name: A Job's parallelism is set once
      kubernetes.core.k8s_scale: {definition: {apiVersion: batch/v1, kind: Job, metadata: {name: job}}, replicas: 2}
      register: r
      failed_when: r.changed != item or r.result.spec.parallelism != 2
      loop: [true, false]

    - name: A wait fails while the new pods are not ready
      tags: ["differs:scale-wait"]
      kubernetes.core.k8s_scale: {kind: "{{ item.kind }}", name: "{{ item.name }}", replicas: 1, wait_timeout: 1, wait_sleep: 1}
      register: r
      failed_when: r is not changed or 'Resource scaling timed out' not in r.msg | default('')
      loop: [{kind: Deployment, name: a}, {kind: ReplicaSet, name: c}, {kind: ReplicationController, name: c}]

    - name: A wait sees the count go down
      tags: ["differs:scale-wait"]
      kubernetes.core.k8s_scale: {kind: "{{ item }}", name: c, replicas: 0}
      register: r
      failed_when: r is not changed or r.result.status.replicas != 0 or r.result.status.observedGeneration != 3
      loop: [ReplicaSet, ReplicationController]

    - name: Each refusal names its cause
      tags: ["differs:scale-refusals"]
      kubernetes.core.k8s_scale:
        kind: "{{ item.kind | default('Deployment') }}"
        name: "{{ item.name | default('b') }}"
        namespace: "{{ item.namespace | default(ns) }}"
        replicas: "{{ item.replicas | default(2) }}"
        impersonate_user: "{{ item.user | default(omit) }}"
      check_mode: true
      register: r
      failed_when: r is changed or item.says not in r.msg | default('')
      loop:
        - {name: missing, says: Failed to retrieve requested object}
        - {namespace: "", says: name needs namespace}
        - {name: "", namespace: "", says: name is empty}
        - {replicas: -1, says: must be from 0}
        - {kind: Role, name: editor, says: Cannot perform scale on resource of kind Role}
        - {user: editor, says: '{apiGroups: ["apps"], resources: ["deployments/scale"], verbs: ["patch"]}'}
        - {user: editor, says: a rule for deployments does not cover deployments/scale}

    - name: With continue_on_error each match is tried
      tags: ["differs:scale-refusals"]
      kubernetes.core.k8s_scale: {api_version: apps/v1, kind: Deployment, replicas: 2, impersonate_user: editor, continue_on_error: true}
      register: r
      failed_when: r is failed or r is changed or r.results | default([]) | selectattr('error', 'defined') | list | length != 2
