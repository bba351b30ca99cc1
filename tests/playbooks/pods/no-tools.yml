# needs: pods
# uncompared
- name: An image with no tools, in a restricted namespace
  hosts: localhost
  gather_facts: false
  module_defaults:
    group/kubernetes.core.k8s: {namespace: "{{ ns }}"}
  vars:
    uid: "{{ 1000000000 + 99999 | random(seed=ns) }}"
    tools: registry.test/busybox:1
    back: "{{ lookup('env', 'HOME') }}/back"
    container:
      name: app
      image: registry.test/bare:1
      volumeMounts: [{name: data, mountPath: /data}]
      securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}, runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
    spec: {terminationGracePeriodSeconds: 0, volumes: [{name: data, emptyDir: {}}], containers: ["{{ container }}"]}
  tasks:
    - name: Start one pod with a random user, and one with its image's and shared processes
      kubernetes.core.k8s:
        wait_for: [ready]
        definition:
          - {kind: Namespace, metadata: {name: "{{ ns }}", labels: {pod-security.kubernetes.io/enforce: restricted}}}
          - {kind: Pod, metadata: {name: random}, spec: "{{ spec | combine({'securityContext': {'runAsUser': uid | int}}) }}"}
          - {kind: Pod, metadata: {name: shared}, spec: "{{ spec | combine({'shareProcessNamespace': true}) }}"}
          - {kind: Role, metadata: {name: user}, rules: [{apiGroups: [""], resources: [pods, pods/exec], verbs: [get, create]}]}
          - {kind: RoleBinding, metadata: {name: user}, roleRef: {kind: Role, name: user}, subjects: [{kind: User, name: user}]}
    - name: Without an image, or the right to add it, a copy says what to do
      kubernetes.core.k8s_cp: "{{ {'pod': 'random', 'content': 'a', 'remote_path': '/data/a'} | combine(item.options) }}"
      loop:
        - {options: {}, says: set debug_image}
        - {options: {debug_image: "{{ tools }}", impersonate_user: user}, says: pods/ephemeralcontainers}
      register: refused
      failed_when: refused is changed or item.says not in refused.msg
    - name: Copy a file in, in check mode and then twice
      kubernetes.core.k8s_cp: {pod: "{{ item[0] }}", debug_image: "{{ tools }}", content: "hello\n", remote_path: data/new/file}
      check_mode: "{{ item[1] == 'check' }}"
      diff: true
      loop: "{{ ['random', 'shared'] | product(['check', 'first', 'second']) | list }}"
      register: copied
    - name: Look with the image's tools, and make an absolute link
      kubernetes.core.k8s_exec:
        pod: random
        debug_image: "{{ tools }}"
        argv: [sh, -c, "cd /proc/1/root/data && ln -s /data/new link && stat -c %u new/file && tr '\\0' ' ' </proc/1/cmdline"]
      register: looked
    - name: Copy a folder in through the link, twice
      kubernetes.core.k8s_cp: {pod: random, debug_image: "{{ tools }}", local_path: "{{ playbook_dir }}/files", remote_path: /data/link}
      loop: [1, 2]
      register: folder
    - name: Copy a file and a folder out
      kubernetes.core.k8s_cp: {pod: random, debug_image: "{{ tools }}", state: from_pod, remote_path: "{{ item }}", local_path: "{{ back }}/"}
      loop: [/data/link/file, /data/new/files]
    - name: Each of these fails
      kubernetes.core.k8s_cp: "{{ {'pod': 'random', 'debug_image': tools, 'content': 'a', 'remote_path': '/data/a'} | combine(item.options) }}"
      loop:
        - {options: {remote_path: /closed}, says: Permission denied}
        - {options: {debug_image: registry.test/bare:1}, says: '"sh": executable file not found'}
      register: refused
      failed_when: item.says not in refused.msg or '/proc/1' in refused.msg
    - name: The files are the target's, and the containers were reused
      vars:
        added: "{{ query('kubernetes.core.k8s', kind='Pod', namespace=ns) | map(attribute='spec.ephemeralContainers') | list }}"
      ansible.builtin.assert:
        that:
          - copied.results | map(attribute='changed') | list == [true, true, false] * 2
          - copied.results[1].diff.after.keys() | list == ['/data/new/file']
          - copied.results[:3] | map(attribute='changes') | map('length') | list == [1, 1, 0]
          - copied.results[0].unknown | length == 1 and 'unknown' not in copied.results[1]
          - looked.stdout_lines == [uid | string, '/sleep 2147483647 ']
          - folder.results | map(attribute='changed') | list == [true, false]
          - lookup('file', back ~ '/file') == 'hello' and lookup('file', back ~ '/files/echo.py') == lookup('file', 'echo.py')
          - added[0] | selectattr('image', 'eq', tools) | list | length == 1
          - added[1] | length <= 2 and 65532 in added[1] | map(attribute='securityContext.runAsUser')
