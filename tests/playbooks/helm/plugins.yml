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

    - name: Ask for its version, and for another
      kubernetes.core.helm_plugin: {plugin_path: "{{ playbook_dir }}/files/greeter", plugin_version: "{{ item.version }}"}
      register: r
      failed_when: r is changed or item.says not in r.msg
      loop: [{version: v0.1.0, says: Plugin already exists}, {version: v0.2.0, says: is installed at version 0.1.0}]
      tags: ["differs:helm-plugin-version"]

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

    - name: Update a plugin that is not installed
      kubernetes.core.helm_plugin: {plugin_name: greeter, state: latest}
      register: missing
      ignore_errors: true
      tags: ["differs:helm-plugin-version"]

    - name: Check the results
      ansible.builtin.assert:
        that:
          - foreseen is changed and installed is changed and installed.msg == 'Plugin installed successfully'
          - again is not changed and again.msg == 'Plugin already exists'
          - "listed.plugin_list == [{'name': 'greeter', 'version': '0.1.0', 'description': 'Says hello'}]"
          - missing is failed and missing.msg == 'Plugin not found'
          - doomed is changed and removed is changed and gone is not changed
          - (playbook_dir ~ '/files/greeter/plugin.yaml') is file
