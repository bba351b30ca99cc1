# uncompared
- name: wait_count, wait_for_any and wait_for_kind
  hosts: localhost
  gather_facts: false
  module_defaults:
    group/kubernetes.core.k8s: {namespace: "{{ ns }}"}
  vars:
    ansible_async_dir: "{{ lookup('env', 'HOME') }}/async"
    group: "{{ ns }}.example.com"
    definition:
      apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      metadata: {name: "lamps.{{ group }}"}
      spec:
        group: "{{ group }}"
        scope: Namespaced
        names: {kind: Lamp, plural: lamps}
        versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
    lamps: {api_version: "{{ group }}/v1", kind: Lamp}
  tasks:
    - name: Check mode does not wait for the kind
      kubernetes.core.k8s: {api_version: "{{ group }}/v1", kind: Lamp, name: early, wait_for_kind: true}
      check_mode: true
      register: previewed
    - name: Start to write a kind that is not there
      kubernetes.core.k8s: {api_version: "{{ group }}/v1", kind: Lamp, name: early, wait_for_kind: true}
      async: 120
      poll: 0
      register: writing
    - name: Start to wait for three of it
      kubernetes.core.k8s_info: {api_version: "{{ group }}/v1", kind: Lamp, wait_for_kind: true, wait_count: 3}
      async: 120
      poll: 0
      register: counting
    - name: A kind that never comes is a failure
      kubernetes.core.k8s_info: {api_version: "{{ group }}/v1", kind: Lamp, wait_for_kind: true, wait_timeout: 1}
      register: never
      failed_when: "'Timed out waiting for the kind Lamp' not in never.msg"
    - name: Install the kind, and two of it
      kubernetes.core.k8s:
        api_version: "{{ group }}/v1"
        kind: Lamp
        definition:
          - "{{ definition }}"
          - {metadata: {name: lit, labels: {known: "yes"}}, status: {phase: Lit}}
          - {metadata: {name: broken, labels: {known: "yes"}}, status: {conditions: [{type: Broken, status: "True"}]}}
    - name: Collect both
      ansible.builtin.async_status: {jid: "{{ item.ansible_job_id }}"}
      loop: ["{{ writing }}", "{{ counting }}"]
      register: collected
      until: collected.finished
      retries: 120
      delay: 1
    - name: Each of these is met
      kubernetes.core.k8s_info: "{{ lamps | combine(item.options) }}"
      loop:
        - {options: {label_selectors: [known], wait_for_any: ["jsonpath={.status.phase}=Lit", condition=Broken]}, found: 2}
        - {options: {name: lit, wait_for: [create], wait_for_any: [condition=Broken, "jsonpath={.status.phase}"]}, found: 1}
        - {options: {name: missing, wait_for_any: [condition=Broken, delete]}, found: 0}
        - {options: {label_selectors: [unknown], wait_count: 0}, found: 0}
      register: met
      failed_when: met is failed or met.resources | length != item.found
    - name: Each of these fails
      kubernetes.core.k8s_info: "{{ lamps | combine({'wait_timeout': 0}, item.options) }}"
      loop:
        - {options: {wait_count: 4}, says: 3 of the 4 that are needed were found}
        - {options: {wait_count: 2, wait_for_any: [condition=Broken, "jsonpath={.status.phase}"]}, says: '"early": Timed out'}
        - {options: {wait_count: -1}, says: must not be negative}
        - {options: {wait_count: 2, name: lit}, says: can never be reached}
        - {options: {wait_count: 1, wait_for: [delete]}, says: needs objects to exist}
        - {options: {wait_for_any: [ready, nonsense]}, says: "wait_for_any: entry 2"}
        - {options: {wait_for_any: [ready, delete], wait_for: [create]}, says: give only one list}
      register: unmet
      failed_when: item.says not in unmet.msg
    - name: Remove the kind
      kubernetes.core.k8s: {definition: "{{ definition }}", state: absent}
    - name: Both waits ended when they should
      ansible.builtin.assert:
        that:
          - previewed is changed and collected.results[0].method == 'create'
          - collected.results[1].resources | map(attribute='metadata.name') | sort == ['broken', 'early', 'lit']
