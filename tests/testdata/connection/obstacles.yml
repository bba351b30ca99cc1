- hosts: localhost
  gather_facts: false
  tasks:
    - kubernetes.core.k8s: {namespace: "{{ ns }}", template: pod.yml.j2, wait: true}
      vars:
        pods:
          busybox: {containers: [{name: master, image: "registry.test/busybox:1"}]}
          shell: {containers: [{name: master, image: "registry.test/shell:1"}]}
          sealed:
            volumes: [{name: empty, emptyDir: {}}]
            securityContext: {runAsUser: 1000060000}
            containers:
              - name: master
                image: registry.test/python:1
                securityContext: {readOnlyRootFilesystem: true}
                volumeMounts: [{name: empty, mountPath: /dev/shm, readOnly: true}]

- hosts: all
  gather_facts: false
  tasks:
    - ansible.builtin.raw: echo fine
      register: raw
    - ansible.builtin.ping:
      register: ping
      ignore_errors: true
    - ansible.builtin.copy: {content: text, dest: /tmp/file}
      register: copy
      ignore_errors: true
    - ansible.builtin.assert:
        that:
          - raw.stdout | trim == "fine"
          - want in ping.msg
          - want in copy.msg

- name: A pod that is made again is probed again
  hosts: busybox
  gather_facts: false
  tasks:
    - kubernetes.core.k8s: {namespace: "{{ ns }}", kind: Pod, name: busybox, state: absent, wait: true}
      delegate_to: localhost
    - kubernetes.core.k8s: {namespace: "{{ ns }}", template: pod.yml.j2, wait: true}
      delegate_to: localhost
      vars:
        pods:
          busybox: {securityContext: {runAsUser: 1234}, containers: [{name: master, image: "registry.test/busybox:1"}]}
    - ansible.builtin.raw: touch ~/file
