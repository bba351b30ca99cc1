# needs: pods
# smoke
- name: Start pods that are hard to work in
  hosts: localhost
  gather_facts: false
  tasks:
    - kubernetes.core.k8s:
        namespace: "{{ ns }}"
        wait: true
        wait_sleep: 1
        definition:
          - apiVersion: v1
            kind: Pod
            metadata: {name: random-uid}
            spec:
              terminationGracePeriodSeconds: 0
              securityContext: {runAsUser: 1000060000}
              containers: [{name: main, image: "registry.test/python:1", env: [{name: HOME, value: /}]}]
          - apiVersion: v1
            kind: Pod
            metadata: {name: read-only}
            spec:
              terminationGracePeriodSeconds: 0
              volumes: [{name: work, emptyDir: {}}]
              containers:
                - name: main
                  image: registry.test/python:1
                  securityContext: {readOnlyRootFilesystem: true}
                  volumeMounts: [{name: work, mountPath: /work}]
    - ansible.builtin.add_host:
        name: random-uid
        groups: pods
        ansible_connection: kubernetes.core.kubectl
        ansible_kubectl_namespace: "{{ ns }}"
        folder: /tmp
        uid: 1000060000
    - ansible.builtin.add_host:
        name: read-only
        groups: pods
        ansible_connection: community.okd.oc
        ansible_oc_namespace: "{{ ns }}"
        folder: /work
        uid: 0

- name: Modules run in them with no settings
  hosts: pods
  gather_facts: false
  # So that the incumbent's run ends in the comparison. The last task checks every result.
  ignore_unreachable: true
  tags: ["differs:pod-home"]
  vars:
    # Ansible's defaults, which the test runner replaces for localhost.
    ansible_python_interpreter: auto_silent
    ansible_remote_tmp: ~/.ansible/tmp
    fetched: "{{ lookup('env', 'HOME') }}/{{ inventory_hostname }}"
  tasks:
    - ansible.builtin.setup: {gather_subset: ["!all", "!min", platform]}
    - ansible.builtin.command: {cmd: cat, stdin: "é 'quoted' $HOME"}
      register: command
    - ansible.builtin.copy: {src: echo.sh, dest: "{{ folder }}/it's a copy"}
      register: copy
    - ansible.builtin.template: {src: host.j2, dest: "{{ folder }}/host"}
    - ansible.builtin.fetch: {src: "{{ folder }}/host", dest: "{{ fetched }}", flat: true}
    - ansible.builtin.raw: id -u; cat "{{ folder }}/it's a copy" >&2; exit 3
      register: raw
      failed_when: raw.rc != 3
    - ansible.builtin.script: echo.sh this
      register: script
    - ansible.builtin.command: echo later
      async: 120
      poll: 1
      register: later
    - ansible.builtin.assert:
        that:
          - ansible_facts.hostname == inventory_hostname
          - command.stdout == "é 'quoted' $HOME"
          - copy is changed
          - lookup('file', fetched) == 'host=' ~ inventory_hostname
          - raw.stdout | trim == uid | string
          - raw.stderr | trim == lookup('file', 'echo.sh')
          - script.stdout | trim == 'script got this'
          - later.stdout == 'later'
