# files/ holds the controller's files of the same names as the host's.
- hosts: all
  gather_facts: false
  become: true
  vars:
    day: 2024-02-29
  module_defaults:
    kubernetes.core.k8s: {namespace: "{{ ns }}", name: "{{ inventory_hostname }}"}
  tasks:
    - name: First
      kubernetes.core.k8s: {src: object.yml, kubeconfig: admin.conf}
      register: first
    - name: Again
      kubernetes.core.k8s: {src: object.yml}
      register: again
    - kubernetes.core.k8s: {template: object.yml.j2}
      check_mode: true
      diff: true
      register: checked
    - kubernetes.core.k8s: {definition: {kind: ConfigMap, apiVersion: v1, data: {text: "a\x85b é"}}}
      async: 120
      poll: 0
      register: job
    - kubernetes.core.k8s_info: {kind: ConfigMap, api_key: "{{ lookup('env', 'TOKEN') }}"}
      environment:
        K8S_AUTH_KUBECONFIG: /run/homes/deploy/admin.conf
        K8S_AUTH_CONTEXT: from-the-environment
        K8S_AUTH_PASSWORD: "{{ lookup('env', 'TOKEN') }}"
      register: refused
      ignore_errors: true
    - ansible.builtin.async_status: {jid: "{{ job.ansible_job_id }}"}
      register: later
      until: later.finished
      retries: 120
      delay: 1
    - ansible.builtin.assert:
        that:
          - first is changed and first.result.data['from'] == 'host' and 'invocation' not in first
          - again is not changed
          - checked is changed and checked.diff.after.data['from'] == 'controller for ' ~ inventory_hostname
          - checked.result.data.day == '2024-02-29'
          - later is changed and later.result.data['from'] == 'host' and later.result.data.text | length == 5
          - refused is failed and 'from-the-environment' in refused.msg

- hosts: localhost
  gather_facts: false
  tasks:
    - name: The controller's kubeconfig does not stand in for the one that deploy lacks
      kubernetes.core.k8s_info: {kind: ConfigMap, namespace: "{{ ns }}"}
      delegate_to: piped
      register: delegated
      failed_when: "'/run/homes/deploy/.kube/config' not in delegated.msg | default('')"
