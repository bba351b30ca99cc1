# uncompared
- name: A delete takes only what the task names, and says so if it cannot
  hosts: localhost
  gather_facts: false
  vars:
    mine: "run={{ ns }}"
    left: "{{ query('kubernetes.core.k8s', kind='ConfigMap', label_selector=mine) | map(attribute='metadata.name') | sort }}"
  tasks:
    - name: Create ConfigMaps in two namespaces
      kubernetes.core.k8s:
        kind: ConfigMap
        definition:
          - {metadata: {name: a, namespace: "{{ ns }}", labels: {run: "{{ ns }}", tier: web}}}
          - {metadata: {name: b, namespace: "{{ ns }}", labels: {run: "{{ ns }}", tier: db}}}
          - {metadata: {name: "{{ ns }}", namespace: default, labels: {run: "{{ ns }}"}}}

    - name: With no namespace, a match is a failure that says where it is
      kubernetes.core.k8s: "{{ {'state': 'absent', 'kind': 'ConfigMap'} | combine(item.options) }}"
      register: r
      failed_when: r is changed or item.says not in r.msg | default('')
      loop:
        - {options: {name: "{{ ns }}"}, says: "default/{{ ns }}"}
        - {options: {label_selectors: ["{{ mine }}"]}, says: "{{ ns }}/b"}
        - {options: {delete_all: true}, says: all_namespaces}
        - {options: {name: "{{ ns }}", impersonate_user: nobody}, says: could not be searched}
        - {options: {all_namespaces: true}, says: with label_selectors or delete_all}
        - {options: {all_namespaces: true, label_selectors: ["{{ mine }}"], state: present}, says: "needs state: absent"}
        - {options: {all_namespaces: true, label_selectors: ["{{ mine }}"], name: a}, says: with name}
        - {options: {all_namespaces: true, label_selectors: ["{{ mine }}"], namespace: "{{ ns }}"}, says: with namespace}
        - {options: {all_namespaces: true, label_selectors: ["{{ mine }}"], namespace: null}, says: with namespace}
        - {options: {all_namespaces: true, label_selectors: ["{{ mine }}", ""]}, says: is empty}

    - name: With no namespace and no match, there is nothing to do
      kubernetes.core.k8s: "{{ {'state': 'absent', 'kind': 'ConfigMap'} | combine(item) }}"
      register: r
      failed_when: r is failed or r is changed
      loop:
        - {name: "{{ ns }}-missing"}
        - {label_selectors: ["{{ mine }}-missing"]}
        - {name: "{{ ns }}", label_selectors: [tier=web]}

    - name: A selector narrows a delete by name
      kubernetes.core.k8s: {state: absent, kind: ConfigMap, namespace: "{{ ns }}", name: "{{ item }}", label_selectors: [tier=web], wait: true}
      loop: [a, b]
      register: narrowed
    - name: Only the match went
      ansible.builtin.assert:
        that:
          - narrowed.results[0] is changed and 'filtered by label_selectors' in narrowed.results[1].msg
          - left == ['b', ns]

    - name: Delete in every namespace, in check mode and then twice
      kubernetes.core.k8s: {state: absent, kind: ConfigMap, label_selectors: ["{{ mine }}"], all_namespaces: true}
      check_mode: "{{ item == 'check' }}"
      diff: true
      loop: [check, first, second]
      register: everywhere
    - name: Both went
      ansible.builtin.assert:
        that:
          - everywhere.results | map(attribute='changed') | list == [true, true, false]
          - everywhere.results[0].diff | length == 2 and left == []

- name: An object that is being deleted is not present
  hosts: localhost
  gather_facts: false
  vars:
    ansible_async_dir: "{{ lookup('env', 'HOME') }}/async"
  module_defaults:
    group/kubernetes.core.k8s: {namespace: "{{ ns }}", kind: ConfigMap, name: held}
  tasks:
    - name: Create one that a finalizer holds
      kubernetes.core.k8s: {definition: {metadata: {finalizers: [example.com/hold]}}}
      register: old
    - name: Delete it
      kubernetes.core.k8s: {state: absent}
    - name: A wait that runs out names the finalizer
      kubernetes.core.k8s: {state: created, wait: true, wait_timeout: 1}
      register: r
      failed_when: r is changed or 'example.com/hold' not in r.msg | default('')
    - name: Check mode assumes that the wait succeeds
      kubernetes.core.k8s: {wait: true}
      check_mode: true
      register: r
      failed_when: r is failed or r.method != 'create'
    - name: A patch goes through
      kubernetes.core.k8s: {state: patched, definition: {data: {old: "yes"}}}
      register: r
      failed_when: r is not changed
    - name: Start a task that waits for it to go
      kubernetes.core.k8s: {wait: true, definition: {data: {new: "yes"}}}
      async: 120
      poll: 0
      register: waiting
    - name: Outlast the pause of a task that does not wait
      ansible.builtin.pause: {seconds: 4}
    - name: Release it
      kubernetes.core.k8s: {merge_type: merge, definition: {metadata: {finalizers: []}}}
    - name: The waiting task creates a new one
      ansible.builtin.async_status: {jid: "{{ waiting.ansible_job_id }}"}
      register: new
      until: new.finished
      retries: 100
      delay: 1
      failed_when: "new.result.data != {'new': 'yes'} or new.result.metadata.uid == old.result.metadata.uid"
