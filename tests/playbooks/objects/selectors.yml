# since: 1.24
- name: Selectors filter definitions, and choose what to delete
  hosts: localhost
  gather_facts: false
  module_defaults:
    group/kubernetes.core.k8s: {namespace: "{{ ns }}"}
  tasks:
    - name: Write only what is labelled
      kubernetes.core.k8s:
        kind: Secret
        label_selectors: ["tier in (web, db)"]
        definition:
          - metadata: {name: a, labels: {tier: web}}
          - metadata: {name: b, labels: {tier: web}}
          - metadata: {name: c, labels: {tier: db}}
          - metadata: {name: d, labels: {tier: db}}
          - metadata: {name: e}
      register: written
    - name: Delete with no name or selector
      kubernetes.core.k8s: {state: absent, kind: Secret}
      register: unnamed
    - name: Delete by selector, in check mode, then twice
      kubernetes.core.k8s: {state: absent, kind: Secret, label_selectors: ["tier = web"]}
      check_mode: "{{ item == 'check' }}"
      loop: [check, first, second]
      register: selected
    - name: Delete all with no namespace
      kubernetes.core.k8s: {state: absent, kind: Secret, namespace: null, delete_all: true, label_selectors: [tier=db]}
      check_mode: true
      register: unplaced
      ignore_errors: true
      tags: ["differs:delete-namespace"]
    - name: Delete all, twice
      kubernetes.core.k8s: {state: absent, kind: Secret, delete_all: true}
      loop: [1, 2]
      register: rest
    - name: Delete all of no kind
      kubernetes.core.k8s: {state: absent, delete_all: true}
      register: kindless
      ignore_errors: true
    - name: Each took exactly what it chose
      ansible.builtin.assert:
        that:
          - written.result.results | map(attribute='changed') | list == [true, true, true, true, false]
          - "'filtered by label_selectors' in written.result.results[4].msg"
          - unnamed is not changed and unplaced is failed and unplaced is not changed and 'all_namespaces' in unplaced.msg
          - selected.results | map(attribute='changed') | list == [true, true, false]
          - selected.results[1].result | map(attribute='details.name') | list == ['a', 'b']
          - rest.results[0].result.results | map(attribute='result.details.name') | list == ['c', 'd']
          - rest.results[1] is not changed
          - kindless.msg == "'kind' option is required to specify the resource type."

    - name: Make an object that a finalizer holds
      kubernetes.core.k8s: {definition: {kind: ConfigMap, metadata: {name: held, finalizers: [example.com/hold]}}}
      register: held
    - name: Delete it with the wrong UID
      kubernetes.core.k8s: {state: absent, kind: ConfigMap, name: held, delete_options: {preconditions: {uid: other}}}
      register: wrong
      ignore_errors: true
    - name: Delete it, twice
      kubernetes.core.k8s:
        state: absent
        kind: ConfigMap
        name: held
        delete_options: {propagationPolicy: Background, gracePeriodSeconds: 0, preconditions: {uid: "{{ held.result.metadata.uid }}"}}
      loop: [1, 2]
      register: leaving
      tags: ["differs:terminating"]
    - name: Ask for it while it is leaving
      kubernetes.core.k8s: {kind: ConfigMap, name: held}
      register: terminating
      ignore_errors: true
      tags: ["differs:present-terminating"]
    - name: Release it
      kubernetes.core.k8s: {merge_type: merge, definition: {kind: ConfigMap, metadata: {name: held, finalizers: []}}}
      register: released
    - name: Look for it
      kubernetes.core.k8s_info: {kind: ConfigMap, name: held}
      register: after
    - name: Preconditions hold, and deleting what is leaving changes nothing
      ansible.builtin.assert:
        that:
          - wrong.reason == 'Conflict' and 'Failed to delete object' in wrong.msg
          - leaving.results | map(attribute='changed') | list == [true, false]
          - terminating is failed and 'example.com/hold' in terminating.msg
          - released is changed and after.resources == []
