- name: Install, list and remove a plugin
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Foresee the install
      kubernetes.core.helm_plugin: &install
        plugin_path: "{{ playbook_dir }}/files/greeter"
      check_mode: true
      diff: true
      register: foreseen

    - name: Install
      kubernetes.core.helm_plugin: *install
      register: installed
      tags: ["differs:helm-plugin-verify"]

    - name: Install again
      kubernetes.core.helm_plugin: *install
      register: again

    - name: Foresee the removal
      kubernetes.core.helm_plugin: &remove
        plugin_name: greeter
        state: absent
      check_mode: true
      register: doomed

    - name: List
      kubernetes.core.helm_plugin_info:
        plugin_name: greeter
      register: listed
      tags: ["differs:helm-plugin-info"]

    - name: Remove
      kubernetes.core.helm_plugin: *remove
      register: removed

    - name: Remove again
      kubernetes.core.helm_plugin: *remove
      register: gone
      tags: ["differs:helm-plugin-verify"]

    - name: Check the results
      ansible.builtin.assert:
        that:
          - foreseen is changed and installed is changed and installed.msg == 'Plugin installed successfully'
          - again is not changed and again.msg == 'Plugin already exists'
          - "listed.plugin_list == [{'name': 'greeter', 'version': '0.1.0', 'description': 'Says hello'}]"
          - doomed is changed and removed is changed and gone is not changed
          - (playbook_dir ~ '/files/greeter/plugin.yaml') is file
