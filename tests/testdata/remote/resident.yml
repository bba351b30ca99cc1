- hosts: node
  gather_facts: false
  become: true
  environment: {RUN: "{{ run }}", TOKEN: "{{ lookup('env', 'TOKEN') }}"}
  module_defaults:
    group/kubernetes.core.k8s: {kubeconfig: "{{ kubeconfig }}", namespace: "{{ ns }}"}
  tasks:
    - name: Twenty tasks
      kubernetes.core.k8s:
        definition: {kind: Secret, metadata: {name: kept}, stringData: {key: "{{ lookup('env', 'DATA') }}"}}
      loop: "{{ range(20) | list }}"
    - ansible.builtin.meta: reset_connection
    - name: One more, over a new connection
      kubernetes.core.k8s_info: &read {kind: Secret, name: kept}
    - name: See how often the plugin ran, and who can reach the engine. Then kill that.
      ansible.builtin.shell: |
        wc -l <~/$RUN
        stat -c '%U %a' $(dirname $(readlink /proc/$(cat ~/$RUN)/fd/2))
        kill -KILL $(cat ~/$RUN)
      environment: {TOKEN: ""}
      register: seen
    - name: The next task starts another
      kubernetes.core.k8s_info: *read
      register: again
    - name: Another user has another
      kubernetes.core.k8s_info: *read
      become_user: app
    - ansible.builtin.assert:
        that:
          - seen.stdout_lines == ['1', 'root 700']
          - again.resources | length == 1
