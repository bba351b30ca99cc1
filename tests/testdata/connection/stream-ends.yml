# The user of both hosts may exec, and may not read the pod, so nothing but the stream itself can show that it is out of date.
- hosts: localhost
  gather_facts: false
  tasks:
    - kubernetes.core.k8s: {namespace: "{{ ns }}", template: pod.yml.j2, wait: true}
      vars: {pods: {box: {containers: [{name: master, image: "registry.test/shell:1", env: [{name: POD, value: first}]}]}}}
    - kubernetes.core.k8s:
        namespace: "{{ ns }}"
        definition:
          - {kind: Role, metadata: {name: exec}, rules: [{apiGroups: [""], resources: [pods/exec], verbs: [get, create]}]}
          - {kind: RoleBinding, metadata: {name: exec}, roleRef: {kind: Role, name: exec}, subjects: [{kind: User, name: "{{ ns }}"}]}

- name: A pod that is replaced gets a new stream
  hosts: replaced
  gather_facts: false
  tasks:
    - ansible.builtin.raw: echo "$POD"
      register: first
    - kubernetes.core.k8s: {namespace: "{{ ns }}", kind: Pod, name: box, state: absent, wait: true}
      delegate_to: localhost
    - kubernetes.core.k8s: {namespace: "{{ ns }}", template: pod.yml.j2, wait: true}
      delegate_to: localhost
      vars: {pods: {box: {containers: [{name: master, image: "registry.test/shell:1", env: [{name: POD, value: second}]}]}}}
    - ansible.builtin.raw: echo "$POD"
      register: second
      failed_when: first.stdout_lines + second.stdout_lines != ['first', 'second']

- name: A revoked permission takes effect at the end of the stream's lifetime, or after a reset
  hosts: replaced, brief
  gather_facts: false
  tasks:
    - ansible.builtin.raw: "true"
    - kubernetes.core.k8s: {namespace: "{{ ns }}", kind: RoleBinding, name: exec, state: absent}
      delegate_to: localhost
      run_once: true
    - ansible.builtin.pause: {seconds: 1}
    - ansible.builtin.raw: "true"
      register: revoked
      ignore_unreachable: true
    - ansible.builtin.meta: reset_connection
    - ansible.builtin.raw: "true"
      register: reset
      ignore_unreachable: true
    - ansible.builtin.assert:
        that:
          - (revoked is unreachable) == (inventory_hostname == 'brief')
          - reset is unreachable and 'pods/exec' in reset.msg
