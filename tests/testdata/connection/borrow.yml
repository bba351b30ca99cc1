- hosts: localhost
  gather_facts: false
  vars:
    # The first process exits when /dev/shm/stop appears, so that a task can restart the container.
    stoppable: [sh, -c, "until [ -s /dev/shm/stop ]; do sleep 0.2; done; : >/dev/shm/stop"]
    environment_of_target: [{name: OWN, value: kept}, {name: PYTHONHOME, value: /nowhere}]
    restricted: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    random_user: {runAsUser: 1000060000, runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
  tasks:
    - kubernetes.core.k8s: {namespace: "{{ ns }}", template: pod.yml.j2}
      vars:
        pods:
          # Only its image names its user.
          bare:
            shareProcessNamespace: true
            containers: [{name: master, image: "registry.test/bare:1", env: "{{ environment_of_target }}"}]
    - kubernetes.core.k8s:
        kind: Namespace
        name: "{{ ns }}-restricted"
        definition: {metadata: {labels: {pod-security.kubernetes.io/enforce: restricted}}}
    - kubernetes.core.k8s: {namespace: "{{ ns }}-restricted", kind: ServiceAccount, name: default}
    - kubernetes.core.k8s: {namespace: "{{ ns }}-restricted", template: pod.yml.j2, wait: true}
      vars:
        pods:
          shell:
            securityContext: "{{ random_user }}"
            volumes: [{name: data, emptyDir: {}}]
            containers:
              - name: master
                image: registry.test/shell:1
                command: "{{ stoppable }}"
                env: "{{ environment_of_target }}"
                securityContext: "{{ restricted }}"
                volumeMounts: [{name: data, mountPath: /data}]
    - kubernetes.core.k8s_info: {namespace: "{{ ns }}", kind: Pod, name: bare, wait: true}

- hosts: all
  strategy: free
  tasks:
    - ansible.builtin.copy: {content: "one\n", dest: "{{ dir }}/copied", mode: "0640"}
    - ansible.builtin.template: {src: borrowed.j2, dest: "{{ dir }}/rendered"}
    - ansible.builtin.lineinfile: {path: "{{ dir }}/rendered", line: two}
    - ansible.builtin.fetch: {src: "{{ dir }}/rendered", dest: "{{ fetched }}/{{ inventory_hostname }}", flat: true}
    - ansible.builtin.stat: {path: "{{ dir }}/copied"}
      register: copied
      check_mode: true
    - ansible.builtin.command: "{{ cat }}"
      args: {chdir: "{{ dir }}"}
      environment: {GIVEN: "it's a python3 b"}
      register: command
    - ansible.builtin.command: "{{ sleep }} 0"
      async: 60
      poll: 1
      register: background
    - ansible.builtin.assert:
        that:
          - copied.stat.mode == "0640" and copied.stat.size == 4 and copied.stat.uid == uid
          - lookup("file", fetched ~ "/" ~ inventory_hostname) == inventory_hostname ~ "\ntwo"
          - command.rc == 0 and background.finished and background.rc == 0
          - ansible_facts.env.OWN == "kept" and ansible_facts.env.PATH == "/usr/bin:/bin"
          - ansible_facts.env | select("match", "LD_|PYTHON") | list == ["PYTHONHOME"]
          - ansible_facts.env.values() | select("search", "/proc/") | list == []

- hosts: shell
  gather_facts: false
  tasks:
    - name: A child has the container's own environment, and the task's
      ansible.builtin.assert:
        that:
          - '"GIVEN=it''s a python3 b" in command.stdout and "OWN=kept" in command.stdout'
          - '"/proc/" not in command.stdout and "LD_" not in command.stdout'
    - ansible.builtin.raw: echo now >/dev/shm/stop
      ignore_unreachable: true
      failed_when: false
    - kubernetes.core.k8s_info: {namespace: "{{ ns }}-restricted", kind: Pod, name: shell}
      delegate_to: localhost
      register: found
      until: status.restartCount == 1 and status.ready
      retries: 120
      delay: 1
      vars: {status: "{{ found.resources[0].status.containerStatuses[0] }}"}
    - ansible.builtin.ping:
    - kubernetes.core.k8s_info: {namespace: "{{ ns }}-restricted", kind: Pod, name: shell}
      delegate_to: localhost
      register: found
      failed_when: found.resources[0].spec.ephemeralContainers | length != 2
    - kubernetes.core.k8s: {kind: Namespace, name: "{{ ns }}-restricted", state: absent}
      delegate_to: localhost
