- hosts: node
  gather_facts: false
  vars:
    home: /run/homes/app/.kubeplay
  tasks:
    - name: Leave an old version, a folder that another user holds, and a Python that names another kind of host
      ansible.builtin.raw: |
        sudo -u app sh -c 'mkdir -m 700 {{ home }}; touch {{ home }}/kubeplay-Linux-$(uname -m)-old'
        mkdir -m 777 /var/tmp/open; mkdir -m 1777 /var/tmp/held; sudo chown root /var/tmp/held; mkdir /var/tmp/held/kubeplay-61004
        echo 'import os; real = os.uname(); os.uname = lambda: os.uname_result((*real[:4], os.environ["PYTHON_CPU"]))' >sitecustomize.py
    - {kubernetes.core.helm_plugin_info: {}, become: true, become_user: app}
    - name: End its engine, and damage it
      ansible.builtin.raw: |
        sudo -u app sh -c 'kill -KILL -1'
        sudo sh -c 'stat -c "%U %a %n" {{ home }} {{ home }}/*; until truncate -s 100 {{ home }}/* 2>/dev/null; do sleep 0.1; done'
      register: placed
    - {kubernetes.core.helm_plugin_info: {}, become: true, become_user: app}
    - ansible.builtin.raw: sudo sha256sum {{ home }}/$(sudo ls -A {{ home }})
      register: mended
    - name: A user with no home
      kubernetes.core.helm_plugin_info:
      become: true
      become_user: homeless
    - name: Another kind of host
      kubernetes.core.helm_plugin_info:
      environment: {PYTHONPATH: /run/homes/deploy, PYTHON_CPU: "{{ processor }}"}

    - ignore_errors: true
      block:
        - kubernetes.core.helm_plugin_info:
          environment: {PYTHONPATH: /run/homes/deploy, PYTHON_CPU: "{{ 'aarch64' if processor == 'amd64' else 'x86_64' }}"}
          register: foreign
        - kubernetes.core.helm_plugin_info:
          environment: {KUBEPLAY_REMOTE_DIR: "{{ item }}"}
          loop: [/run/noexec, /run/small, /var/tmp/open]
          become: true
          register: unfit
        - kubernetes.core.helm_plugin_info:
          environment: {KUBEPLAY_REMOTE_DIR: /var/tmp/held}
          become: true
          become_user: homeless
          register: taken
        - kubernetes.core.helm_plugin_info:
          become: true
          vars: {ansible_remote_tmp: /run/small/tmp}
          register: full
    - ansible.builtin.raw: find /run/small/tmp .ansible/tmp -type f
      register: left
    - ansible.builtin.assert:
        that:
          - placed.stdout_lines | length == 2
          - placed.stdout_lines[0] == 'app 700 ' ~ home
          - placed.stdout_lines[1] is match('app 500 .*-' ~ mended.stdout[:64] ~ '$')
          - "'make dist PLATFORMS=linux-' in foreign.msg"
          - "'mounted noexec' in unfit.results[0].msg"
          - "'disk is full' in unfit.results[1].msg"
          - "'another user can alter /var/tmp/open' in unfit.results[2].msg"
          - "'not a directory that only this user can write to' in taken.msg"
          - "'disk is full' in full.msg and 'ansible_remote_tmp' in full.msg"
          - left.stdout | trim == ''
