- name: Another collection wraps kubernetes.core
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Through the module's file, in check mode and then twice
      acme.app.executing: {name: wrapped, namespace: "{{ ns }}"}
      check_mode: "{{ item }}"
      loop: [true, false, false]
      register: executed
    - name: By routing to the action
      acme.app.routed: {template: two.yml.j2}
      register: routed
    - name: By inheriting the action
      acme.app.inheriting: {src: play.yml}
      register: inherited
    - name: Each did its work
      ansible.builtin.assert:
        that:
          - executed.results | map(attribute='changed') | list == [true, true, false]
          - "routed.got.definition == [{'sum': 2}, {'sum': 4}]"
          - inherited.inherited and inherited.got.src == playbook_dir ~ '/play.yml'
          - query('acme.app.accounts', ns) | map(attribute='metadata.name') | list == ['default']
