# alone
# uncompared
# kubernetes.core deadlocks on the bundle, and would leave a broken API behind.
- name: The removal of a Namespace
  hosts: localhost
  gather_facts: false
  vars:
    bundle:
      - {apiVersion: v1, kind: Namespace, metadata: {name: "{{ ns }}-bundle"}}
      - apiVersion: apiregistration.k8s.io/v1
        kind: APIService
        metadata: {name: "v1.{{ ns }}.example.test"}
        spec: {group: "{{ ns }}.example.test", version: v1, groupPriorityMinimum: 100, versionPriority: 100,
               insecureSkipTLSVerify: true, service: {name: none, namespace: "{{ ns }}-bundle"}}
    held: {apiVersion: v1, kind: ConfigMap, metadata: {name: held, namespace: "{{ ns }}-stuck", finalizers: [example.test/hold]}}
  tasks:
    - name: Make a Namespace that a finalizer holds
      kubernetes.core.k8s: {definition: [{kind: Namespace, metadata: {name: "{{ ns }}-stuck"}}, "{{ held }}"]}
    - name: Wait until its controller has met the finalizer
      kubernetes.core.k8s: {kind: Namespace, name: "{{ ns }}-stuck", state: absent, wait: true, wait_timeout: 2}
      register: stuck
      failed_when: false
      until: "'example.test/hold' in stuck.msg"
      retries: 60
      delay: 0
    - name: Let it go
      kubernetes.core.k8s_json_patch: {kind: ConfigMap, name: held, namespace: "{{ ns }}-stuck", patch: [{op: remove, path: /metadata/finalizers}]}

    - name: Install and remove a bundle whose later object holds up its Namespace
      kubernetes.core.k8s: {definition: "{{ bundle }}", state: "{{ item }}", wait: "{{ item == 'absent' }}", wait_timeout: 240}
      loop: [present, absent]
    - name: Look for it
      kubernetes.core.k8s_info: {kind: Namespace, name: "{{ ns }}-bundle"}
      register: left
    - name: The wait gave the conditions, and the bundle is gone
      ansible.builtin.assert:
        that:
          - "'example.test/hold' in stuck.msg"
          - left.resources == []
