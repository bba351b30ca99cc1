# The test writes plays.yml and tasks.yml from the manual's examples.
- ansible.builtin.import_playbook: plays.yml

- hosts: localhost
  connection: local
  module_defaults:
    kubeplay.core.k8s: {namespace: "{{ ns }}"}
  tasks:
    - kubeplay.core.k8s: {src: [service.yml, store.yml]}
    - name: Play the cloud's part
      kubeplay.core.k8s: {kind: Service, name: web, subresource: status, definition: {status: {loadBalancer: {ingress: [{hostname: web.test}]}}}}
    - ansible.builtin.import_tasks: tasks.yml
    - kubeplay.core.k8s_info: {kind: ConfigMap, name: settings, namespace: "{{ ns }}"}
      register: remote
    - ansible.builtin.assert:
        that:
          - remote.resources[0].data.host == 'node'
