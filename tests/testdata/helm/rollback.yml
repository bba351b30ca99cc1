- name: Roll releases back
  hosts: localhost
  gather_facts: false
  module_defaults:
    kubeplay.core.helm: {name: one, namespace: "{{ ns }}", chart_ref: "{{ chart }}"}
    kubeplay.core.helm_info: {name: one, namespace: "{{ ns }}"}
    kubeplay.core.helm_rollback: {name: one, namespace: "{{ ns }}"}
  tasks:
    - name: Make four revisions
      kubeplay.core.helm: {values: "{{ item }}"}
      loop: [{word: first}, {stuck: true}, {failRollback: true}, {word: last}]

    - name: Give bad input
      kubeplay.core.helm_rollback: "{{ item.options }}"
      loop:
        - {options: {name: other}, says: "release: not found"}
        - {options: {revision: 9}, says: "no revision 9: set revision to one of 1 (superseded), 2 (superseded), 3 (superseded), 4 (deployed)"}
        - {options: {revision: -1}, says: revision is -1}
        - {options: {history_max: -1}, says: history_max is -1}
        - {options: {timeout: soon}, says: give a duration}
      register: refused
      failed_when: refused is changed or item.says not in refused.msg

    - name: Preview a rollback
      kubeplay.core.helm_rollback: {revision: 1}
      check_mode: true
      diff: true
      register: preview

    - name: Roll back twice to one revision
      kubeplay.core.helm_rollback: {revision: 1, wait: true}
      loop: [1, 2]
      register: named

    - name: Read the object
      kubeplay.core.k8s_info: {kind: ConfigMap, name: one, namespace: "{{ ns }}"}
      register: restored

    - name: Undo that, by replacing
      kubeplay.core.helm_rollback: {force: true}
      register: previous

    - name: Fail in a wait, and in a hook
      kubeplay.core.helm_rollback: {revision: "{{ item }}", wait: true, timeout: 2s}
      loop: [2, 3]
      register: broken
      ignore_errors: true

    - name: Read the failed release
      kubeplay.core.helm_info: {release_state: [all]}
      register: failed

    - name: Go round the hook, and shorten the history
      kubeplay.core.helm_rollback: {revision: 3, disable_hook: true, history_max: 2}
      register: unhooked

    - name: Read the history
      kubeplay.core.k8s_info: {kind: Secret, namespace: "{{ ns }}", label_selectors: [owner=helm]}
      register: history

    - name: Check the results
      ansible.builtin.assert:
        that:
          - preview is changed and preview.status.revision == '5'
          - "'-  word: last' in preview.diff.prepared and '+  word: first' in preview.diff.prepared"
          - "'Secret' in preview.diff.prepared and 'hidden-' not in preview.diff.prepared"
          - named.results | map(attribute='changed') | list == [true, false]
          - named.results | map(attribute='status.revision') | list == ['5', '5']
          - restored.resources[0].data.word == 'first'
          - previous is changed and previous.status.release_values.word == 'last'
          - broken.results | select('failed') | select('changed') | list | length == 2
          - "'Deployment' in broken.results[0].msg and 'Not_A_Name' in broken.results[1].msg"
          - failed.status.status == 'failed' and failed.status.revision == '8'
          - unhooked.status.status == 'deployed'
          - history.resources | length == 2
