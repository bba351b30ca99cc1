- hosts: localhost
  gather_facts: false
  tasks:
    - kubernetes.core.k8s: {namespace: "{{ ns }}", template: pod.yml.j2, wait: true}
      vars:
        pods:
          mypod:
            containers:
              - {name: first, image: "registry.test/shell:1", env: [{name: WHO, value: first}]}
              - {name: master, image: "registry.test/shell:1", env: [{name: WHO, value: master}]}

- hosts: all
  gather_facts: false
  tasks:
    - ansible.builtin.raw: echo $WHO
      register: result
      ignore_unreachable: true
    - ansible.builtin.assert:
        that: (result.msg if result is unreachable else result.stdout) is search(want)
        quiet: true
