- hosts: localhost
  gather_facts: false
  collections: [kubernetes.core]
  vars:
    file: "{{ lookup('env', 'HOME') }}/{{ ns }}/config"
  tasks:
    - name: Check mode returns the result and writes nothing
      kubernetes.core.kubeconfig: &first
        path: "{{ file }}"
        clusters: [{name: a, cluster: {server: "https://a.test", proxy-url: "http://me:hunter2@proxy.test"}}]
        users: [{name: a, behavior: keep, user: {token: hunter2, exec: {command: login, args: [hunter2]}, novel: hunter2}}]
        contexts: [{name: z, context: {cluster: a, user: a}}, {name: b, context: {cluster: a}}]
        preferences: {colors: true}
        current_context: z
      check_mode: true
      diff: true
      register: checked
      failed_when: checked is not changed or file | dirname is exists

    - name: Write it
      kubernetes.core.kubeconfig: *first
      register: first

    - ansible.builtin.stat: {path: "{{ file }}"}
      register: written

    - name: Write it again
      kubeconfig: *first
      register: second

    - name: Edit a copy
      kubernetes.core.kubeconfig:
        path: "{{ file }}"
        dest: "{{ file }}.copy"
        contexts: [{name: b, behavior: remove}]
      register: copy

    - name: Change the copy's token
      kubernetes.core.kubeconfig: {path: "{{ copy.dest }}", users: [{name: a, user: {token: hunter3}}]}
      diff: true
      register: rotated

    - name: Bad entries are refused
      kubernetes.core.kubeconfig: {path: "{{ file }}", users: "{{ item.users }}"}
      loop:
        - {users: [{user: {token: hunter2}}], want: needs a name}
        - {users: [{name: a, behavior: [drop]}], want: "merge, replace, keep, remove"}
        - {users: [{name: a}, {name: a}], want: two entries}
        - {users: [{name: a, user: {client-key-data: hunter2!}}], want: kubectl could not load}
      register: bad
      failed_when: item.want not in bad.msg or 'hunter' in bad.msg

    - ansible.builtin.stat: {path: "{{ file }}"}
      register: last

    - name: Read the cluster's kubeconfig
      kubernetes.core.kubeconfig: {path: "{{ lookup('env', 'KUBECONFIG') }}"}
      register: real

    - name: Use what was read
      kubernetes.core.k8s_info: {kubeconfig: "{{ real.kubeconfig }}", kind: Namespace, name: "{{ ns }}"}
      register: found

    - ansible.builtin.assert:
        that:
          - first is changed and second is not changed and real is not changed
          - first.dest == file and first.kubeconfig == checked.kubeconfig == lookup('file', file) | from_yaml
          - first.kubeconfig['current-context'] == 'z' and first.kubeconfig.preferences.colors
          - first.kubeconfig.contexts | map(attribute='name') | list == ['z', 'b']
          - "'behavior' not in first.kubeconfig.users[0]"
          - written.stat.mode == '0600' and last.stat.inode == written.stat.inode and last.stat.mtime == written.stat.mtime
          - checked.diff.after.clusters.a.cluster.server == 'https://a.test'
          - "'hunter' not in [checked.diff, rotated.diff] | to_json"
          - "rotated.diff.after == {'users': {'a': {'user': {'token': '******** (after)'}}}}"
          - rotated.kubeconfig.users[0].user.novel == 'hunter2' and rotated.kubeconfig.contexts | length == 1
          - found.resources | length == 1
