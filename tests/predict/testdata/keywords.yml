# The assertion holds with --check and without. The short names are for Ansible 2.9.
- name: Only what a real run would write is predicted
  hosts: localhost
  gather_facts: false
  roles:
    - {role: writer, written: first, check_mode: true}
    - {role: writer, written: second}
    - {role: wrapper, dependency: third, check_mode: true}
    - {role: wrapper, dependency: fourth}
  tasks:
    - include_role: {name: writer}
      vars: {written: included}
    - import_role: {name: writer}
      vars: {written: templated, dry: true}
      check_mode: "{{ dry }}"
    - import_role: {name: writer}
      vars: {written: following}
      check_mode: "{{ ansible_check_mode }}"
    - assert:
        that: names == ['following', 'fourth', 'included', 'second']
        fail_msg: "{{ names }}"
      check_mode: "{{ ansible_check_mode }}"
      vars:
        found: "{{ query('kubernetes.core.k8s', kind='ConfigMap', namespace=ns, label_selector='by=writer') }}"
        names: "{{ found | map(attribute='metadata.name') | list }}"
