# Run with --check. Predictions pass from the controller to remote hosts and back.
- name: Predictions hold on every route
  hosts: localhost
  gather_facts: false
  vars:
    new: "{{ ns }}-new"
    password: "{{ lookup('ansible.builtin.env', 'PASSWORD') }}"
  tasks:
    - kubernetes.core.k8s: {kind: Namespace, name: "{{ new }}"}
    - kubernetes.core.k8s: {kind: Secret, name: db, namespace: "{{ new }}", apply: true, definition: {stringData: {password: "{{ password }}"}}}
      delegate_to: piped
      become: true
      no_log: true
    - kubernetes.core.k8s: {kind: ConfigMap, name: web, namespace: "{{ new }}"}
      delegate_to: unpiped
      become: true

    - name: A task that cannot see a Secret's values does not erase them
      kubernetes.core.k8s: {kind: Secret, name: db, namespace: "{{ new }}", definition: {metadata: {labels: {app: web}}}}
      delegate_to: unpiped
      become: true
    - kubernetes.core.helm: {name: web, namespace: "{{ new }}", chart_ref: "{{ playbook_dir }}/chart"}
    - kubernetes.core.helm: {name: web, namespace: "{{ new }}", state: absent}
      delegate_to: unpiped
      become: true
      register: release

    - kubernetes.core.k8s_info: {kind: Secret, name: db, namespace: "{{ new }}"}
      delegate_to: piped
      become: true
      no_log: true
      register: over_pipe
    - name: A task that travels as a file gets no value of a Secret
      kubernetes.core.k8s_info: {kind: Secret, name: db, namespace: "{{ new }}"}
      delegate_to: unpiped
      become: true
      register: over_file
    - kubernetes.core.k8s_info: {kind: ConfigMap, name: web, namespace: "{{ new }}"}
      environment: {ANOTHER: engine}
      register: local

    - name: The journal holds nothing readable
      ansible.builtin.shell: |
        cd "$HOME/.ansible/tmp" && grep -l subjects */kubeplay-* &&
          ! grep -E "$PASSWORD|$(printf %s "$PASSWORD" | base64)|ConfigMap" */kubeplay-*
      check_mode: false
      no_log: true
    - ansible.builtin.assert:
        that:
          - over_pipe.resources[0].data.password | b64decode == password
          - over_file.resources[0].data.password == '' and 'annotations' not in over_file.resources[0].metadata
          - over_pipe.resources[0].metadata.labels.app == 'web'
          - release is skipped and release.unknown | length == 1
          - local.resources | length == 1
