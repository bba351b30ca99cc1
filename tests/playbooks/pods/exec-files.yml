# needs: pods
# uncompared
- name: A command's input and output are streamed from and to files
  hosts: localhost
  gather_facts: false
  module_defaults:
    kubernetes.core.k8s_exec: {namespace: "{{ ns }}", label_selectors: [app=db], timeout: 60}
  vars:
    dir: "{{ lookup('env', 'HOME') }}/streams"
  tasks:
    - name: Start two pods
      kubernetes.core.k8s:
        kind: Pod
        namespace: "{{ ns }}"
        wait: true
        definition:
          - metadata: {name: a, labels: {app: db}}
            spec: &spec
              terminationGracePeriodSeconds: 0
              containers: [{name: main, image: "registry.test/busybox:1", command: [sleep, "600"]}]
          - metadata: {name: b, labels: {app: db}}
            spec: *spec
    - name: Make random bytes, an old dump, a sparse terabyte, and paths that cannot be used
      ansible.builtin.shell: |
        mkdir "{{ dir }}" && cd "{{ dir }}" && head -c 3000000 /dev/urandom >in && echo old >dump && chmod 644 dump &&
        : >empty && truncate -s 1T huge && mkfifo pipe && ln -s dump link && sha256sum <in
      register: made
      changed_when: true

    - name: Send them through a command in check mode, then twice
      kubernetes.core.k8s_exec: {command: cat, stdin_file: ~/streams/in, stdout_file: $HOME/streams/dump}
      check_mode: "{{ item == 'check' }}"
      diff: true
      loop: [check, first, second]
      register: dumped
    - name: Give them to every pod
      kubernetes.core.k8s_exec: {command: sha256sum, all_pods: true, stdin_file: "{{ dir }}/in"}
      register: every
    - name: Combine the options
      kubernetes.core.k8s_exec: "{{ {'command': 'cat'} | combine(item) }}"
      loop:
        - {stdin: text, stdout_file: "{{ dir }}/text", debug_image: "registry.test/busybox:1"}
        - {stdin_file: "{{ dir }}/empty", stdout_file: "{{ dir }}/empty"}
        - {stdin_file: "{{ dir }}/huge", command: wc -c /dev/null}
        - {stdin_file: echo.py}
        - {stdin_file: vaulted.sql}
      register: combined

    - name: Each of these fails, and keeps the dump
      kubernetes.core.k8s_exec: "{{ {'command': 'touch /tmp/ran', 'stdout_file': dir ~ '/dump'} | combine(item.options) }}"
      loop:
        - {options: {command: "sh -c 'echo half; exit 3'"}, says: exit code 3}
        - {options: {command: "false", stdin_file: "{{ dir }}/huge"}, says: exit code 1}
        - {options: {command: "sh -c 'echo half; sleep 60'", timeout: 1}, says: timeout of 1 seconds}
        - {options: {command: nonsense}, says: was not found}
        - {options: {stdout_file: "{{ dir }}/missing/dump"}, says: does not exist}
        - {options: {stdout_file: "{{ dir }}"}, says: is a directory}
        - {options: {stdout_file: "{{ dir }}/pipe"}, says: a pipe or a device}
        - {options: {stdout_file: "{{ dir }}/link"}, says: a symbolic link}
        - {options: {stdout_file: ""}, says: stdout_file is empty}
        - {options: {stdout_file: null}, says: stdout_file is null}
        - {options: {stdin_file: ""}, says: stdin_file is empty}
        - {options: {stdin_file: missing}, says: does not exist}
        - {options: {stdin_file: "{{ dir }}/pipe"}, says: a pipe or a device}
        - {options: {stdin_file: "{{ dir }}"}, says: is a directory}
        - {options: {stdin_file: "{{ dir }}/in", stdin: text}, says: mutually exclusive}
        - {options: {all_pods: true}, says: cannot be combined with all_pods}
      register: bad
      failed_when: item.says not in bad.msg or 'half' in bad.stdout | default('')
    - name: Restoring fails for a dump that has a namesake in its files directory
      ansible.builtin.shell: |
        mkdir -p ~/play/files && cd ~/play && echo stale >files/dump && echo fresh >dump &&
        echo '[{hosts: localhost, gather_facts: false, tasks: [{kubeplay.core.k8s_exec: {namespace: x, pod: a, command: cat, stdin_file: dump}}]}]' >site.yml &&
        ansible-playbook site.yml
      register: ambiguous
      changed_when: true
      failed_when: "'stdin_file could mean' not in ambiguous.stdout"
    - name: Look for a trace of those that were rejected
      kubernetes.core.k8s_exec: {command: test ! -e /tmp/ran, all_pods: true}
    - name: Look at the files
      ansible.builtin.shell: cd "{{ dir }}" && cmp in dump && stat -c %a dump text empty && cat text empty && echo && ls -A
      register: files
      changed_when: false
    - name: Every byte arrived, and nothing else is left
      ansible.builtin.assert:
        that:
          - dumped.results[0] is skipped and dumped.results[1:] | map(attribute='stdout_size') | list == [3000000, 3000000]
          - dumped.results[1] is changed and dumped.results[1].stdout == '' and dumped.results[1].rc == 0
          - every.pods | map(attribute='stdout_lines') | list == [made.stdout_lines, made.stdout_lines]
          - combined.results[2].stdout == '0 /dev/null\n'
          - combined.results[3].stdout == lookup('file', 'echo.py', rstrip=false)
          - combined.results[4].stdout == 'select 1;\n'
          - files.stdout_lines == ['600', '600', '600', 'text', 'dump', 'empty', 'huge', 'in', 'link', 'pipe', 'text']
