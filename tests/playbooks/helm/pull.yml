# What needs a server is in tests/helm/pull_plugin_test.go.
- name: Pull only what is missing
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Keep an unpacked chart of the version asked for
      kubernetes.core.helm_pull:
        chart_ref: unknown/rendered
        chart_version: 1.0.0
        untar_chart: true
        destination: "{{ playbook_dir }}/files"
      register: kept

    - name: Foresee the pull of another version
      kubernetes.core.helm_pull:
        chart_ref: unknown/rendered
        chart_version: 2.0.0
        untar_chart: true
        destination: "{{ playbook_dir }}/files"
      check_mode: true
      diff: true
      register: foreseen

    - name: Pull from a repository that was never added
      kubernetes.core.helm_pull:
        chart_ref: unknown/rendered
        destination: "{{ lookup('env', 'HOME') }}"
      register: unknown
      ignore_errors: true

    - name: Check the results
      ansible.builtin.assert:
        that:
          - kept is not changed and kept.msg == 'Chart unknown/rendered version 1.0.0 already exists in destination directory'
          - foreseen is changed and 'helm pull unknown/rendered --version 2.0.0' in foreseen.command
          - unknown is failed and unknown.rc == 1 and 'repo unknown not found' in unknown.stderr
