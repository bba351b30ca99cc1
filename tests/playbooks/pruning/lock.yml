# uncompared
- name: One run writes to a set at a time
  hosts: localhost
  gather_facts: false
  module_defaults:
    group/kubernetes.core.k8s: {namespace: "{{ ns }}"}
  vars:
    ansible_async_dir: "{{ lookup('ansible.builtin.env', 'HOME') }}/async"
    app: {kind: ConfigMap, metadata: {name: app}}
    orders: {kind: ConfigMap, metadata: {name: orders}}
    slow: {kind: Endpoints, metadata: {name: slow, finalizers: [example.com/slow]}}
  tasks:
    - name: Install
      kubernetes.core.k8s: {definition: "{{ [app, orders, slow] }}", prune: {set: shop}}
    - name: Start a prune that a finalizer holds up
      kubernetes.core.k8s: {definition: "{{ app }}", prune: {set: shop}, wait: true}
      async: 180
      poll: 0
      register: first
    - name: Let it get that far
      kubernetes.core.k8s_info: {kind: Endpoints, name: slow}
      register: held
      until: held.resources[0].metadata.deletionTimestamp is defined
      retries: 120
      delay: 1

    - name: A preview does not wait for the lock
      kubernetes.core.k8s: {definition: "{{ [app, orders] }}", prune: {set: shop}, wait_timeout: 1}
      check_mode: true
    - name: A run does, within wait_timeout
      kubernetes.core.k8s: {definition: "{{ [app, orders] }}", prune: {set: shop}, wait_timeout: 1}
      register: impatient
      failed_when: impatient is changed or 'another run holds the lock' not in impatient.msg
    - name: Start a second run, which wants what the first is about to delete
      kubernetes.core.k8s: {definition: "{{ [app, orders] }}", prune: {set: shop}}
      async: 180
      poll: 0
      register: second
    - name: A set does not take an object that is being deleted for present
      kubernetes.core.k8s: {definition: {kind: Endpoints, metadata: {name: stuck, finalizers: [example.com/slow]}}, prune: "{{ item.prune }}", state: "{{ item.state }}"}
      loop: [{state: present, prune: {set: stuck}}, {state: absent, prune: null}, {state: present, prune: {set: stuck}}]
      loop_control: {extended: true}
      register: stuck
      failed_when: ansible_loop.last != ('it is being deleted' in stuck.msg | default(''))
    - name: Let that one go
      kubernetes.core.k8s_json_patch: {kind: Endpoints, name: stuck, patch: [{op: remove, path: /metadata/finalizers}]}
    - name: Let the first go on
      kubernetes.core.k8s_json_patch: {kind: Endpoints, name: slow, patch: [{op: remove, path: /metadata/finalizers}]}
    - name: Wait for both
      ansible.builtin.async_status: {jid: "{{ item }}"}
      loop: ["{{ first.ansible_job_id }}", "{{ second.ansible_job_id }}"]
      register: ended
      until: ended is finished
      retries: 120
      delay: 1
    - name: They took turns
      ansible.builtin.assert:
        that:
          - ended.results[0].pruned | map(attribute='name') | list == ['orders', 'slow']
          - ended.results[1].changes | map(attribute='action') | list == ['create']
          - query('kubernetes.core.k8s', kind='ConfigMap', namespace=ns, resource_name='orders') | length == 1
