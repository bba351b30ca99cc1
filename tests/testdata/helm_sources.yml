- hosts: localhost
  gather_facts: false
  tasks:
    - name: Predict an install that needs dependencies
      kubernetes.core.helm:
        name: predicted
        namespace: "{{ ns }}"
        chart_ref: "{{ parent }}"
        dependency_update: true
      check_mode: true
      register: predicted
      failed_when: predicted is not changed or (parent ~ '/Chart.lock') is exists or (parent ~ '/charts') is exists

    - name: Install from each source
      kubernetes.core.helm: &install
        name: "source-{{ index }}"
        namespace: "{{ ns }}"
        chart_ref: "{{ source.ref }}"
        chart_repo_url: "{{ source.repo | default(omit) }}"
        chart_version: "{{ source.version | default(omit) }}"
        update_repo_cache: "{{ source.refresh | default(false) }}"
        dependency_update: "{{ source.dependencies | default(false) }}"
        insecure_skip_tls_verify: "{{ source.insecure | default(false) }}"
        plain_http: "{{ source.ref.startswith('oci:') }}"
      loop: &each "{{ range(sources | length) | list }}"
      loop_control: &control {loop_var: index}
      vars: &source
        source: "{{ sources[index] }}"
      register: first

    - name: Install again
      kubernetes.core.helm: *install
      loop: *each
      loop_control: *control
      vars: *source
      register: second

    - name: Install from sources that refuse
      kubernetes.core.helm: *install
      loop: "{{ range(refused | length) | list }}"
      loop_control: *control
      vars:
        source: "{{ refused[index] }}"
      register: refusal
      failed_when: source.cause not in refusal.msg | default('')

    - ansible.builtin.assert:
        that:
          - first.results | select('changed') | list | length == sources | length
          - first.results | map(attribute='status.chart') | unique | list == ['web-' ~ version, 'parent-' ~ version]
          - second is not changed
          - refusal is not changed

    - name: Show all that a playbook could log
      ansible.builtin.debug:
        msg: "{{ (first.results + refusal.results) | map('dict2items') | flatten | rejectattr('key', 'eq', 'invocation') | list | to_json }}"
