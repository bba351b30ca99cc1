# smoke
- name: An object is created, kept, updated, replaced and deleted
  hosts: localhost
  gather_facts: false
  module_defaults:
    group/kubernetes.core.k8s: {namespace: "{{ ns }}"}
  vars:
    settings: {kind: ConfigMap, metadata: {name: settings}, data: {colour: red, size: big}}
  tasks:
    - name: Create in check mode
      kubernetes.core.k8s: {definition: "{{ settings }}"}
      check_mode: true
      register: planned
    - name: Create, twice
      kubernetes.core.k8s: {definition: "{{ settings }}"}
      loop: [1, 2]
      register: made
    - name: Check mode wrote nothing, and the second run changes nothing
      ansible.builtin.assert:
        that:
          - planned is changed and planned.method == 'create' and planned.result.metadata.uid is defined
          - made.results[0] is changed and made.results[0].method == 'create'
          - made.results[1] is not changed and made.results[1].method == 'update'
          - made.results[1].result.data == settings.data

    - name: Update in check mode
      kubernetes.core.k8s: {kind: cm, name: settings, definition: {data: {colour: blue}}}
      check_mode: true
      register: planned
    - name: Update
      kubernetes.core.k8s: {kind: configmaps, name: settings, definition: {data: {colour: blue}}}
      diff: true
      register: updated
      tags: ["differs:diff-bookkeeping"]
    - name: The update merges, and its diff has only what differs
      ansible.builtin.assert:
        that:
          - planned is changed and planned.result.data.colour == 'blue'
          - updated is changed and updated.result.data == dict(colour='blue', size='big')
          - updated.diff == dict(before=dict(data=dict(colour='red')), after=dict(data=dict(colour='blue')))

    - name: Replace, twice
      kubernetes.core.k8s: {force: true, kind: ConfigMap, name: settings, definition: {data: {shape: round}}}
      loop: [1, 2]
      register: replaced
    - name: Patch what is there and what is not
      kubernetes.core.k8s:
        state: patched
        definition:
          - {kind: ConfigMap, metadata: {name: settings, labels: {seen: "yes"}}}
          - {kind: ConfigMap, metadata: {name: nowhere}}
      register: patched
    - name: Apply to what is not there, as a patch
      kubernetes.core.k8s: {state: patched, apply: true, kind: ConfigMap, name: nowhere}
      register: patched_by_apply
      tags: ["differs:patched-apply"]
    - name: Look for it
      kubernetes.core.k8s_info: {kind: ConfigMap, name: nowhere}
      register: nowhere
      tags: ["differs:patched-apply"]
    - name: A replace drops the rest, and a patch never creates
      ansible.builtin.assert:
        that:
          - replaced.results[0] is changed and replaced.results[0].method == 'replace'
          - replaced.results[0].result.data == dict(shape='round')
          - replaced.results[1] is not changed
          - patched.result.results[0].changed and not patched.result.results[1].changed
          - patched.result.results[1].warnings | length == 1
          - patched_by_apply is not changed and nowhere.resources == []

    - name: Delete in check mode
      kubernetes.core.k8s: {state: absent, kind: ConfigMap, name: settings}
      check_mode: true
      register: planned
    - name: Delete, twice
      kubernetes.core.k8s: {state: absent, kind: ConfigMap, name: settings, wait: true}
      loop: [1, 2]
      register: deleted
    - name: Only the first real delete changes anything
      ansible.builtin.assert:
        that:
          - planned is changed
          - deleted.results[0] is changed and deleted.results[0].result.status == 'Success'
          - deleted.results[1] is not changed and deleted.results[1].method == 'delete'
          - deleted.results[1].result == {} and deleted.results[1].duration == 0

    - name: Create with a generated name, twice
      kubernetes.core.k8s: {kind: ConfigMap, generate_name: run-, wait: true}
      loop: [1, 2]
      register: generated
    - name: Ask for a review, which has no name
      kubernetes.core.k8s:
        definition:
          apiVersion: authorization.k8s.io/v1
          kind: SelfSubjectAccessReview
          spec: {resourceAttributes: {verb: get, resource: pods}}
      register: review
    - name: Both are plain creates
      ansible.builtin.assert:
        that:
          - generated.results | map(attribute='result.metadata.name') | unique | select('match', 'run-') | list | length == 2
          - review.method == 'create' and review.result.status.allowed
