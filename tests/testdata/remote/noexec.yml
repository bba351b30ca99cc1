- hosts: node
  gather_facts: false
  become: true
  vars:
    ansible_become_user: app
    binary: /run/collections/ansible_collections/kubeplay/core/plugins/bin/kubeplay-*
  tasks:
    - name: Harden the host, in its own mount namespace
      ansible.builtin.raw: |
        set -e
        for directory in /run/homes /var/tmp /tmp; do mount --bind $directory $directory; mount -o remount,bind,noexec $directory; done
        mount -t tmpfs -o mode=755 tmpfs /var/lib
      vars: {ansible_become_user: root}
    - kubernetes.core.helm_plugin_info:
      register: missing
      ignore_errors: true
    - name: Put another version on the PATH
      ansible.builtin.raw: printf '#!/bin/sh\necho 0.0.1\n' >/run/bin/kubeplay; chmod 755 /run/bin/kubeplay
      vars: {ansible_become_user: root}
    - kubernetes.core.helm_plugin_info:
      register: other_version
      ignore_errors: true
    - name: Root has a directory of its own
      kubernetes.core.k8s: {kind: ConfigMap, name: by-root, namespace: "{{ ns }}"}
      vars: {ansible_become_user: root}
    - name: Install the right version
      ansible.builtin.raw: install -m 755 {{ binary }} /run/bin/kubeplay; ls /var/lib/kubeplay
      vars: {ansible_become_user: root}
      register: roots
    - name: It serves an engine, and Helm
      kubernetes.core.helm_plugin_info:
    - name: And the module
      kubernetes.core.helm_plugin_info:
      become: false
      vars: {ansible_pipelining: false}
    - ansible.builtin.assert:
        that:
          - missing.msg is search('/run/homes/app/.kubeplay. its disk is mounted noexec.* PATH .*/run/bin.* no kubeplay.*install -m 755')
          - "\"/run/bin/kubeplay is version '0.0.1'\" in other_version.msg"
          - roots.stdout is search('kubeplay-Linux-')
