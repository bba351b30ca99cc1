- hosts: localhost
  gather_facts: false
  tasks:
    - kubernetes.core.k8s: {namespace: "{{ ns }}", template: pod.yml.j2, wait: true}
      vars:
        spec: {containers: [{name: master, image: "registry.test/python:1", command: [sleep, "3600"]}]}
        pods: {box: "{{ spec }}", kept: "{{ spec }}", gone: "{{ spec }}"}

- name: A loop over pods reads each of them, although Ansible keeps one connection for all its items
  hosts: box
  gather_facts: false
  vars: {ansible_kubectl_pod: "{{ item | default('') }}"}
  tasks:
    - ansible.builtin.raw: "true"
      loop: [kept, gone]
    - kubernetes.core.k8s:
        {namespace: "{{ ns }}", kind: Pod, name: gone, state: absent, delete_options: {gracePeriodSeconds: 0}}
      delegate_to: localhost
    - ansible.builtin.raw: "true"
      loop: [kept, gone]
      register: looped
      ignore_unreachable: true
    - ansible.builtin.assert:
        that:
          - looped.results[0].rc == 0
          - looped.results[1] is unreachable and 'gone not found' in looped.results[1].msg

- name: No task succeeds in the container of a pod that was deleted a moment ago
  hosts: box
  gather_facts: false
  vars: {ansible_python_interpreter: /usr/bin/python3}
  tasks:
    - ansible.builtin.copy: {content: text, dest: "/tmp/{{ item }}", mode: "0600"}
      loop: [first, second]
    - ansible.builtin.raw: "true"
    - kubernetes.core.k8s:
        {namespace: "{{ ns }}", kind: Pod, name: box, state: absent, delete_options: {gracePeriodSeconds: 0}}
      delegate_to: localhost
      vars: {ansible_python_interpreter: "{{ ansible_playbook_python }}"}
    - ansible.builtin.raw: "true"
      register: first
      ignore_unreachable: true
    - ansible.builtin.raw: "true"
      register: second
      ignore_unreachable: true
    - ansible.builtin.assert:
        that:
          - first is unreachable and 'box not found' in first.msg
          - second is unreachable and second.msg is search('box not found[.]')
