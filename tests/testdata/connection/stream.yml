- hosts: localhost
  gather_facts: false
  tasks:
    - kubernetes.core.k8s: {namespace: "{{ ns }}", template: pod.yml.j2, wait: true, parallel: true}
      vars:
        common: {image: "registry.test/python:1", volumeMounts: [{name: app, mountPath: /app}]}
        spec:
          volumes: [{name: app, emptyDir: {}}]
          initContainers: ["{{ common | combine({'name': 'link', 'command': ['sh', '-c', 'cd /app && mkdir 1 2 && ln -s 1 current']}) }}"]
          containers: ["{{ common | combine({'name': 'master', 'command': ['sleep', '7200'], 'workingDir': '/app/current'}) }}"]
        pods: "{{ dict(groups.pods | product([spec])) }}"

# The host streamed keeps its streams, and plain has an exec for each command. Both must behave alike.
- hosts: all
  gather_facts: false
  strategy: free
  vars:
    ansible_python_interpreter: /usr/bin/python3
  tasks:
    - name: Copy binary files, one small enough for the stream
      ansible.builtin.copy: {src: "{{ files }}/{{ item }}", dest: "/tmp/{{ item }}"}
      loop: [small, large]
    - name: A module's input and output are binary too
      ansible.builtin.shell: cat /tmp/small /tmp/large - | sha1sum
      args: {stdin: "é 'quoted' $HOME", stdin_add_newline: false}
      register: r
      failed_when: checksum not in r.stdout

    - name: A background child's output belongs to the command that started it
      ansible.builtin.raw: (sleep 0.3; echo late) & echo first
      register: r
      failed_when: r.stdout_lines != ['first', 'late']
    - name: Start a daemon, and change what a process inherits
      ansible.builtin.raw: sleep 700 >/dev/null 2>&1 & cd /tmp; umask 77; export LEAK=1
    - name: So does a module, which also installs a package that only a new Python finds
      ansible.builtin.shell: |
        site=$(python3 -c 'import site; print(site.getusersitepackages())')
        mkdir -p "$site" && echo 'import os; os.environ["PACKAGE"] = "found"' >"$site/new.pth"
      args: {chdir: /tmp}
    # Mitogen has had both faults: mitogen-hq/mitogen#309 and mitogen-hq/mitogen#591.
    - name: The next modules have the package, and nothing else of that
      ansible.builtin.shell: echo "$PACKAGE $LEAK$PWD $(umask)"
      loop: [first, second]
      register: r
      failed_when: r.stdout != 'found /app/1 0022'
    - name: Point the working directory's link elsewhere
      ansible.builtin.raw: ln -sfn 2 /app/current
    - name: A command follows it
      ansible.builtin.raw: pwd
      register: r
      failed_when: r.stdout_lines != ['/app/2']
    - name: So does a module, whose children do not ignore SIGQUIT
      ansible.builtin.command: python3 -c 'import os, signal; print(os.getcwd(), signal.getsignal(3) == signal.SIG_DFL)'
      register: r
      failed_when: r.stdout != '/app/2 True'
    - name: A task's environment reaches its module
      ansible.builtin.shell: echo "$LEAK"
      environment: {LEAK: given}
      register: r
      failed_when: r.stdout != 'given'
    - name: A module that is killed fails, and the next one runs
      ansible.builtin.shell: "{{ item }}"
      loop: [kill -9 $PPID, echo next]
      register: r
      failed_when: (r.rc == 137) != ('kill' in item)
    - name: Its result names the likely causes
      ansible.builtin.assert: {that: "'runs out of memory' in r.results[0].module_stderr"}

- hosts: streamed
  gather_facts: false
  vars:
    ansible_python_interpreter: /usr/bin/python3
  tasks:
    - name: Cancel a command
      ansible.builtin.raw: trap '' TERM; sleep 701 & sleep 702
      timeout: 1
      ignore_errors: true
    - name: Cancel a module
      ansible.builtin.command: sleep 703
      timeout: 1
      ignore_errors: true
    - name: Only the daemon is left
      ansible.builtin.raw: ps -o args | grep '^sleep 70'
      register: r
      until: r.stdout_lines == ['sleep 700']
      retries: 20
      delay: 1
