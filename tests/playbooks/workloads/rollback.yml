- name: A rollback restores a revision that the object owns
  hosts: localhost
  gather_facts: false
  collections: [kubernetes.core]
  module_defaults:
    group/kubernetes.core.k8s: {namespace: "{{ ns }}"}
  vars:
    image: "{{ r.rollback_info[0].resources.spec.template.spec.containers[0].image }}"
  tasks:
    # Every selector matches the revisions of all. Deployment a passes from revision 9 to 10.
    - name: Roll out three versions
      kubernetes.core.k8s:
        wait: true
        wait_sleep: 1
        definition: |
          {% for kind, name in [('Deployment', 'a'), ('Deployment', 'b'), ('DaemonSet', 'c'), ('StatefulSet', 'd')] %}
          ---
          apiVersion: apps/v1
          kind: {{ kind }}
          metadata: {name: {{ name }}, labels: {tier: web}, annotations: {note: "v{{ item }}"}}
          spec:
            {{ '' if kind == 'DaemonSet' else 'replicas: 0' }}
            selector: {matchLabels: {app: shared}}
            template:
              metadata: {labels: {app: shared}}
              spec: {nodeSelector: {node: none}, containers: [{name: app, image: "registry.test/{{ name }}:{{ item }}"}]}
          {% endfor %}
      loop: [1, 2, 3]

    - name: Find the revisions of a
      kubernetes.core.k8s_info: {api_version: apps/v1, kind: ReplicaSet}
      register: sets

    - name: Renumber them 8, 9 and 10
      kubernetes.core.k8s:
        api_version: apps/v1
        kind: ReplicaSet
        name: "{{ item.metadata.name }}"
        definition: {metadata: {annotations: {deployment.kubernetes.io/revision: "{{ (item.spec.template.spec.containers[0].image[-1] | int + 7) | string }}"}}}
      loop: "{{ sets.resources | selectattr('metadata.name', 'match', 'a-') | sort(attribute='spec.template.spec.containers.0.image', reverse=true) }}"
      loop_control: {label: revision}

    - name: Check mode shows the change
      tags: ["differs:rollback-revision"]
      k8s_rollback: {api_version: apps/v1, kind: Deployment, name: a}
      check_mode: true
      diff: true
      register: r
      failed_when: r is not changed or image != 'registry.test/a:2' or 'a:3' not in r.diff[0].before | to_json

    - name: Each match goes to its own previous revision, and keeps its annotations
      tags: ["differs:rollback-revision"]
      kubernetes.core.k8s_rollback: {kind: "{{ item.kind }}", label_selectors: [tier=web]}
      register: r
      failed_when: >-
        r is not changed
        or r.rollback_info | map(attribute='resources.spec.template.spec.containers.0.image') | map('basename') | list != item.images
        or r.rollback_info | map(attribute='resources.metadata.annotations.note') | unique | list != ['v3']
        or r.rollback_info[0].method != 'patch' or not r.rollback_info[0].body
      loop:
        - {kind: Deployment, images: ["a:2", "b:2"]}
        - {kind: DaemonSet, images: ["c:2"]}
        - {kind: StatefulSet, images: ["d:2"]}

    - name: A revision that one match lacks stops the task, and those there are get named
      kubernetes.core.k8s_rollback: {kind: Deployment, to_revision: 8}
      register: r
      failed_when: "r is changed or '/b: it has no revision 8; its revisions are: 1, ' not in r.msg | default('')"

    - name: A numbered revision is restored once
      kubernetes.core.k8s_rollback: {kind: "{{ item.0.kind }}", field_selectors: ["metadata.name={{ item.0.name }}"], to_revision: "{{ item.0.to }}"}
      register: r
      failed_when: r is failed or r.changed != item.1 or image != 'registry.test/' ~ item.0.name ~ ':1'
      loop: "{{ targets | product([true, false]) | list }}"
      vars:
        targets: [{kind: Deployment, name: a, to: 8}, {kind: DaemonSet, name: c, to: 1}, {kind: StatefulSet, name: d, to: 1}]

    - name: Create one with no history
      kubernetes.core.k8s:
        definition:
          apiVersion: apps/v1
          kind: Deployment
          metadata: {name: new}
          spec:
            replicas: 0
            selector: {matchLabels: {app: new}}
            template: {metadata: {labels: {app: new}}, spec: {containers: [{name: app, image: "registry.test/busybox:1"}]}}

    - name: It is unchanged, with a warning
      kubernetes.core.k8s_rollback: {api_version: apps/v1, kind: Deployment, name: new}
      register: r
      failed_when: "r is changed or r.rollback_info != [{'changed': false}]"

    - name: The warning names the cause
      ansible.builtin.assert: {that: "'No rollout history found' in r.warnings[0]"}

    - name: A missing object finds nothing, with or without a namespace
      kubernetes.core.k8s_rollback: {api_version: apps/v1, kind: Deployment, name: "{{ item.name }}", namespace: "{{ item.namespace }}"}
      check_mode: true
      register: r
      failed_when: r is changed or r.rollback_info != []
      loop: [{name: missing, namespace: "{{ ns }}"}, {name: "{{ ns }}", namespace: ""}]

    - name: A name with no namespace fails if some namespace has it
      tags: ["differs:delete-namespace"]
      kubernetes.core.k8s_rollback: {api_version: apps/v1, kind: Deployment, name: new, namespace: ""}
      register: r
      failed_when: r is changed or (ns ~ '/new') not in r.msg | default('')

    - name: Each refusal names its cause
      tags: ["differs:scale-refusals"]
      kubernetes.core.k8s_rollback: {api_version: apps/v1, kind: "{{ item.kind }}", namespace: "{{ item.namespace }}"}
      check_mode: true
      register: r
      failed_when: item.says not in r.msg | default('')
      loop:
        - {kind: ReplicaSet, namespace: "{{ ns }}", says: Cannot perform rollback on resource of kind ReplicaSet}
        - {kind: Deployment, namespace: "", says: rolls back in every namespace}
