- hosts: localhost
  gather_facts: false
  tasks:
    - kubernetes.core.k8s:
        namespace: "{{ ns }}"
        definition: |
          {% for name, resources in {"exec-only": ["pods/exec"], "reader": ["pods", "pods/exec"]}.items() %}
          ---
          apiVersion: rbac.authorization.k8s.io/v1
          kind: Role
          metadata: {name: {{ name }}}
          rules: [{apiGroups: [""], resources: {{ resources | to_json }}, verbs: [get, create]}]
          ---
          apiVersion: rbac.authorization.k8s.io/v1
          kind: RoleBinding
          metadata: {name: {{ name }}}
          roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ name }}}
          subjects: [{kind: User, name: {{ name }}}]
          {% endfor %}
    - kubernetes.core.k8s: {namespace: "{{ ns }}", template: pod.yml.j2, wait: true}
      vars:
        pods:
          untouched:
            containers:
              - {name: master, image: "registry.test/shell:1"}
              - {name: python, image: "registry.test/python:1"}
              - {name: bare, image: "registry.test/bare:1"}
          # Its main process drops its privileges, so it does not have the user of its commands.
          dropped: {containers: [{name: master, image: "registry.test/busybox:1", command: [su, -s, /bin/sh, nobody, -c, "sleep 9999"]}]}

- hosts: all
  gather_facts: false
  strategy: free
  tasks:
    - ansible.builtin.raw: /bin/sh -c 'python3 -V || true'
      when: ansible_kubectl_container | default("") != "bare" and ansible_connection == "kubectl"
    - ansible.builtin.ping:
      check_mode: "{{ inventory_hostname == 'check' }}"
      register: ping
      ignore_errors: true
      ignore_unreachable: true
    - ansible.builtin.assert:
        that: (ping.ping | default(ping.msg)) is search(want)

- hosts: localhost
  gather_facts: false
  tasks:
    - kubernetes.core.k8s_info: {namespace: "{{ ns }}", kind: Pod}
      register: found
    - name: Forks that race add one debug container for each image, and only where one is needed
      ansible.builtin.assert:
        that:
          - found.resources[0].spec.ephemeralContainers | map(attribute="image") | sort == images
          - found.resources[1].spec.ephemeralContainers is not defined
      vars:
        images: ["registry.test/bare:1", "registry.test/busybox:1", "registry.test/python:1"]
