- name: Render charts as helm template does
  hosts: localhost
  gather_facts: false
  vars:
    chart: "{{ playbook_dir }}/files/rendered"
    output: "{{ lookup('env', 'HOME') }}/rendered {{ ns }}"
  tasks:
    - name: Render with values of each kind
      kubernetes.core.helm_template:
        chart_ref: "{{ chart }}"
        release_name: web
        release_namespace: shop
        include_crds: true
        disable_hook: true
        release_values: {number: "12345e3", answer: "y"}
        set_values:
          - value: count=1000000
      diff: true
      register: full
      tags: ["differs:helm-values"]

    - name: Render one template
      kubernetes.core.helm_template:
        chart_ref: "{{ chart }}"
        show_only: [templates/hook.yaml]
      register: one

    - name: Write nothing in check mode
      kubernetes.core.helm_template: &to_folder
        chart_ref: "{{ chart }}"
        output_dir: "{{ output }}"
      check_mode: true
      register: checked
      tags: ["differs:helm-result"]
      failed_when: checked is failed or output is exists

    - name: Write to a folder
      kubernetes.core.helm_template: *to_folder
      register: written
      tags: ["differs:helm-template"]

    - name: Name a template that the chart lacks
      kubernetes.core.helm_template:
        chart_ref: "{{ chart }}"
        show_only: [templates/none.yaml]
      register: missing
      tags: ["differs:helm-template"]
      ignore_errors: true

    - name: Check the results
      ansible.builtin.assert:
        that:
          - full is changed and one is changed and checked is changed and written is changed
          - full.rc == 0 and 'helm template web ' in full.command
          - (full.stdout | from_yaml_all | select | map(attribute='kind') | list) == ['CustomResourceDefinition', 'ConfigMap']
          - settings.metadata.name == 'web' and settings.metadata.namespace == 'shop'
          - "settings.data == {'count': '1000000', 'values': {'answer': 'y', 'count': 1000000, 'number': '12345e3'}}"
          - (one.stdout | from_yaml).metadata.name == 'release-name-hook'
          - (output ~ '/rendered/templates/settings.yaml') is file
          - missing is failed and missing.rc == 1 and 'could not find template templates/none.yaml' in missing.stderr
      vars:
        settings: "{{ full.stdout | from_yaml_all | select | list | last }}"
