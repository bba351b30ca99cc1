# uncompared
- name: The defaults of the helm group reach the plugin modules
  hosts: localhost
  gather_facts: false
  module_defaults:
    group/kubernetes.core.helm: {binary_path: /no/such/helm}
  tasks:
    - name: List the plugins
      kubernetes.core.helm_plugin_info: {}
      register: r
      failed_when: "'/no/such/helm' not in r.msg | default('')"

    - name: Remove a plugin
      kubernetes.core.helm_plugin: {plugin_name: greeter, state: absent}
      register: r
      failed_when: "'/no/such/helm' not in r.msg | default('')"
