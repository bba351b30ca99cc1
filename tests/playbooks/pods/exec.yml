# needs: pods
# smoke
- name: Commands run once, with their output and exit code intact
  hosts: localhost
  gather_facts: false
  module_defaults:
    group/kubernetes.core.k8s: {namespace: "{{ ns }}"}
    kubernetes.core.k8s_exec: {pod: box}
  vars:
    sleeper: {image: "registry.test/busybox:1", command: [sleep, "600"]}
  tasks:
    - name: Start a pod, and one that stays in its init container
      kubernetes.core.k8s:
        kind: Pod
        definition:
          - metadata: {name: box, annotations: {kubectl.kubernetes.io/default-container: second}}
            spec:
              terminationGracePeriodSeconds: 0
              containers:
                - "{{ sleeper | combine({'name': 'first', 'env': [{'name': 'WHO', 'value': 'first'}]}) }}"
                - "{{ sleeper | combine({'name': 'second', 'env': [{'name': 'WHO', 'value': 'second'}]}) }}"
          - metadata: {name: starting}
            spec:
              terminationGracePeriodSeconds: 0
              initContainers: ["{{ sleeper | combine({'name': 'init'}) }}"]
              containers: ["{{ sleeper | combine({'name': 'main'}) }}"]
    - name: Wait for both
      kubernetes.core.k8s_info: {kind: Pod}
      register: pods
      until:
        - pods.resources[0].status.containerStatuses | default([]) | selectattr('ready') | list | length == 2
        - pods.resources[1].status.initContainerStatuses[0].state.running is defined
      retries: 120
      delay: 1

    - name: Run in the default container, a named one, and an init container
      kubernetes.core.k8s_exec:
        pod: "{{ item.pod | default('box') }}"
        container: "{{ item.container | default(omit) }}"
        command: sh -c 'echo "who=$WHO" "$@"' - "a  b" '$HOME' x#y ';' "&z=1"
      loop: [{}, {container: second}, {pod: starting, container: init}]
      register: ran
    - name: Exit with a code
      kubernetes.core.k8s_exec: {command: "sh -c 'echo out; echo err >&2; exit 3'"}
      register: coded
      tags: ["differs:messages"]
      ignore_errors: true
    - name: Let failed_when decide
      kubernetes.core.k8s_exec: {command: "false"}
      register: excused
      tags: ["differs:messages"]
      failed_when: excused.rc != 1
    - name: Run in check mode
      kubernetes.core.k8s_exec: {command: touch /tmp/checked}
      check_mode: true
      diff: true
      register: checked
      tags: ["differs:exec-check"]
    - name: Look for its trace
      kubernetes.core.k8s_exec: {command: ls /tmp}
      register: trace
      tags: ["differs:exec-check"]
    - name: Each ran as asked
      ansible.builtin.assert:
        that:
          - ran.results | map(attribute='stdout_lines') | flatten | map('regex_replace', ' .*') | list == ['who=first', 'who=second', 'who=']
          - ran.results[0].stdout == 'who=first a  b $HOME x#y ; &z=1\n' and ran.results[0] is changed
          - "'where kubectl would use second' in ran | to_json"
          - coded is failed and coded.rc == 3 and coded.return_code == 3
          - coded.stdout_lines == ['out'] and coded.stderr_lines == ['err']
          - checked is skipped and trace.stdout_lines == []

    - name: Print megabytes of UTF-8
      kubernetes.core.k8s_exec: {command: "sh -c 'yes é€😀 | head -n 300000 | tr -d \"\\n\"'"}
      register: long
      no_log: true
    - name: Print bytes that are not UTF-8
      kubernetes.core.k8s_exec: {command: "printf 'a\\377b'"}
      register: binary
    - name: Give words as a list, and text on stdin
      kubernetes.core.k8s_exec: {argv: [sh, -c, 'wc -c; echo "$0"', "it's"], stdin: "{{ 'é' * 200000 }}"}
      register: fed
    - name: Give an empty stdin, and one that is never read
      kubernetes.core.k8s_exec: {argv: ["{{ item.program }}"], stdin: "{{ 'x' * item.size }}", timeout: 60}
      loop: [{program: cat, size: 0}, {program: "true", size: 100}, {program: "true", size: 2000000}, {program: "true", size: 200000}]
    - name: Outlast a timeout
      kubernetes.core.k8s_exec: {command: sleep 300, timeout: 1}
      register: late
      ignore_errors: true
    - name: Nothing was garbled, and nothing hung
      ansible.builtin.assert:
        that:
          - long.stdout == 'é€😀' * 300000
          - binary.stdout == 'a�b' and 'not UTF-8' in binary.warnings | to_json
          - fed.stdout_lines == ['400000', "it's"]
          - late is failed and 'timeout of 1 seconds' in late.msg

    - name: Ask for what is not there
      kubernetes.core.k8s_exec:
        pod: "{{ item.pod | default('box') }}"
        container: "{{ item.container | default(omit) }}"
        command: "{{ item.command | default('true') }}"
      loop:
        - {pod: nowhere, says: "Pod {{ ns }}/nowhere not found."}
        - {container: third, says: Pod has no container third}
        - {pod: starting, says: Pod container main is not started}
        - {command: nonsense, says: the command "nonsense" was not found in container first}
        - {command: /no/such, says: the command "/no/such" was not found}
        - {command: "echo 'open", says: a quotation is not closed}
        - {command: " ", says: the command is empty}
      register: missing
      failed_when: item.says not in missing.msg
      tags: ["differs:exec-missing"]

    - name: A copy to a missing pod has the server's status
      kubernetes.core.k8s_cp: {namespace: "{{ ns }}", pod: nowhere, content: a, remote_path: /tmp/a}
      register: uncopied
      failed_when: uncopied.status != 404
      tags: ["differs:exec-missing"]

    - name: Grant only get to one user, and only create to another
      kubernetes.core.k8s:
        api_version: rbac.authorization.k8s.io/v1
        name: "only-{{ item }}"
        definition:
          - {kind: Role, rules: [{apiGroups: [""], resources: [pods/exec], verbs: ["{{ item }}"]}]}
          - kind: RoleBinding
            roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: "only-{{ item }}"}
            subjects: [{kind: User, name: "only-{{ item }}"}]
      loop: [get, create]
    - name: Run as each
      kubernetes.core.k8s_exec: {container: first, argv: [sh, -c, "cat; exit 4"], stdin: hello, impersonate_user: "only-{{ item }}"}
      loop: [get, create]
      register: limited
      until: limited.rc is defined
      retries: 10
      delay: 1
      failed_when: limited.rc | default(0) != 4 or limited.stdout != 'hello'
    - name: Run as a stranger
      kubernetes.core.k8s_exec: {container: first, argv: ["true"], impersonate_user: stranger}
      register: refused
      failed_when: refused.reason != 'Forbidden' or 'pods/exec' not in refused.msg or 'stranger' not in refused.msg
