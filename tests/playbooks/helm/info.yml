- name: Read releases with helm_info
  hosts: localhost
  gather_facts: false
  module_defaults:
    kubernetes.core.helm: {name: one, namespace: "{{ ns }}"}
    kubernetes.core.helm_info: {name: one, namespace: "{{ ns }}"}
  tasks:
    - name: Read a missing release
      kubernetes.core.helm_info:
      register: missing

    - name: Install it
      kubernetes.core.helm:
        chart_ref: "{{ playbook_dir }}/files/family"
        values: {word: given, big: 98765432109, nested: {deep: {unset: false}}}
      tags: ["differs:helm-result"]

    - name: Read it
      kubernetes.core.helm_info:
      check_mode: true
      diff: true
      register: found

    - name: Read it with the chart's defaults
      kubernetes.core.helm_info: {get_all_values: true, release_state: [pending, deployed]}
      register: whole

    - name: Ask for another state
      kubernetes.core.helm_info: {release_state: [pending]}
      register: pending

    - name: Uninstall it, and keep its history
      kubernetes.core.helm: {state: absent, purge: false}
      tags: ["differs:helm-result"]

    - name: Read what is left
      kubernetes.core.helm_info: {release_state: "{{ item }}"}
      loop: [[], [uninstalled], [all]]
      register: left

    - name: Check the results
      ansible.builtin.assert:
        that:
          - "'status' not in missing and 'status' not in pending"
          - found is not changed
          - "[found.status.name, found.status.namespace, found.status.revision] == ['one', ns, '1']"
          - "[found.status.chart, found.status.app_version, found.status.status] == ['family-0.1.0', '1.0', 'deployed']"
          - "found.status.release_values == found.status['values'] == {'word': 'given', 'big': 98765432109, 'nested': {'deep': {'unset': false}}}"
          - found.status.release_values.big is integer
          - found.status.manifest | map(attribute='metadata.name') | sort == ['one', 'one', 'one-child']
          - found.status.hooks | map(attribute='metadata.name') | list == ['one-hook']
          - found.status.notes.splitlines() == ['NOTES:', 'Hello, one.', '']
          - whole.status.release_values.word == 'given' and whole.status.release_values.nested.deep.list == [1, 2.5]
          - whole.status.release_values.unset is none
          - left.results | map(attribute='status.status', default='none') | list == ['none', 'uninstalled', 'uninstalled']
