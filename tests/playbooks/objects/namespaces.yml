- name: The context's namespace serves a write, but never a delete
  hosts: localhost
  gather_facts: false
  vars:
    admin: "{{ lookup('file', lookup('env', 'KUBECONFIG')) | from_yaml }}"
    context: "{{ admin.contexts | selectattr('name', '==', admin['current-context']) | first }}"
    placed: "{{ admin | combine({'contexts': [context | combine({'context': {'namespace': ns}}, recursive=true)]}) }}"
    elsewhere: "{{ admin | combine({'contexts': [context | combine({'context': {'namespace': 'default'}}, recursive=true)]}) }}"
  module_defaults:
    group/kubernetes.core.k8s: {kubeconfig: "{{ placed }}"}
  tags: ["differs:context-namespace"]
  tasks:
    - name: Create, then update
      kubernetes.core.k8s: {kind: ConfigMap, name: placed, definition: {data: {a: "{{ item }}"}}}
      loop: [one, two]
      register: written
    - name: Delete
      kubernetes.core.k8s: {state: absent, kind: ConfigMap, name: placed}
      register: deleted
      ignore_errors: true
    - name: List from a context with another namespace
      kubernetes.core.k8s_info: {kind: ConfigMap, field_selectors: ["metadata.name=placed"], kubeconfig: "{{ elsewhere }}"}
      register: listed
    - name: It is still there, and the list spans all namespaces
      ansible.builtin.assert:
        that:
          - written.results | map(attribute='result.metadata.namespace') | list == [ns, ns]
          - written.results[1].method == 'update' and written.results[1] is changed
          - deleted is not changed and deleted is failed and (ns ~ '/placed') in deleted.msg
          - listed.resources | selectattr('metadata.namespace', '==', ns) | selectattr('metadata.name', '==', 'placed') | list | length == 1
