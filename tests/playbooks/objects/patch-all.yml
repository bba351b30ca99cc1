# uncompared
- name: patch_all patches what the selectors match
  hosts: localhost
  gather_facts: false
  module_defaults:
    group/kubernetes.core.k8s: {namespace: "{{ ns }}", kind: ConfigMap}
  vars:
    patch: {state: patched, patch_all: true, label_selectors: [tier=web], definition: {metadata: {labels: {seen: "yes"}}}}
  tasks:
    - name: Make three
      kubernetes.core.k8s:
        definition:
          - {metadata: {name: a, labels: {tier: web}}, data: {kept: kept}}
          - {metadata: {name: b, labels: {tier: web}}}
          - {metadata: {name: c, labels: {tier: db}}}
    - name: Patch in check mode, twice, and with other selectors
      kubernetes.core.k8s: "{{ patch | combine(item.options | default({})) }}"
      check_mode: "{{ item.check | default(false) }}"
      diff: true
      loop:
        - {check: true}
        - {}
        - {}
        - {options: {label_selectors: [tier=none]}}
        - {options: {label_selectors: [tier=db]}, check: true}
      register: patched
    - name: Each of these is refused
      kubernetes.core.k8s: "{{ patch | combine(item.options) }}"
      loop:
        - {options: {patch_all: false}, says: "set patch_all: true"}
        - {options: {label_selectors: []}, says: needs label_selectors}
        - {options: {label_selectors: [tier, ""]}, says: none of them may be empty}
        - {options: {state: present}, says: "needs state: patched"}
        - {options: {name: c}, says: takes no name}
        - {options: {force: true}, says: cannot be combined with force}
        - {options: {apply: true, server_side_apply: {field_manager: a}}, says: cannot be combined with force or apply}
        - {options: {namespace: ""}, says: Namespace is required}
      register: refused
      failed_when: refused is changed or item.says not in refused.msg
    - name: Only the matches were patched
      ansible.builtin.assert:
        that:
          - patched.results | map(attribute='changed') | list == [true, true, false, false, true]
          - patched.results[1].changes | map(attribute='name') | list == ['a', 'b']
          - "patched.results[1].diff[0].after == {'metadata': {'labels': {'seen': 'yes'}}}"
          - patched.results[1].result.results[0].result.data.kept == 'kept'
          - patched.results[3].result.results == [] and patched.results[4].result.results | length == 1
          - query('kubernetes.core.k8s', kind='ConfigMap', namespace=ns, label_selector='seen') | length == 2
