- hosts: node
  gather_facts: false
  become: true
  module_defaults:
    kubernetes.core.k8s_exec: {kubeconfig: /run/homes/root/exec.conf, namespace: "{{ ns }}", pod: box, container: root}
  tasks:
    - name: Mount a disk of 1 MiB that only root can use
      ansible.builtin.raw: sh -c 'mkdir small && mount -t tmpfs -o size=1m,mode=700 none small && echo host >small/in'
    - kubernetes.core.k8s_exec: {command: cat, stdin_file: small/in, stdout_file: small/dump}
    - name: Fill the disk
      kubernetes.core.k8s_exec: {command: head -c 3000000 /dev/zero, stdout_file: small/dump}
      register: full
      failed_when: "'cannot write small/dump: no space left' not in full.msg"
    - name: A vaulted file is not sent as it is
      kubernetes.core.k8s_exec: {command: cat, stdin_file: vaulted.sql}
      register: vaulted
      failed_when: "'is vaulted' not in vaulted.msg"
    - ansible.builtin.raw: sh -c 'cat small/dump; stat -c %U:%a small/dump; ls -1A small; umount small'
      register: left
      failed_when: left.stdout_lines != ['host', 'root:600', 'dump', 'in']
