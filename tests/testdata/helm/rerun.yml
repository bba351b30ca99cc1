- name: A rerun is no change, whoever made the release
  hosts: localhost
  gather_facts: false
  vars_files: [../../playbooks/helm/vars/objects.yml]
  vars:
    home: "{{ lookup('env', 'HOME') }}"
    own_doing:
      - !unsafe |
        {{- if not (lookup "v1" "Secret" .Release.Namespace .Release.Name) }}
        {apiVersion: v1, kind: Secret, metadata: {name: {{ .Release.Name }} }, stringData: {password: {{ randAlphaNum 16 | quote }} }}
        {{- end }}
      - !unsafe |
        {{- if .Release.IsUpgrade }}{{ fail "give the password when upgrading" }}{{ end }}
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: {{ .Release.Name }} }
        data:
          served: "{{ .Capabilities.APIVersions.Has (print .Release.Namespace ".example.test/v1") }}"
          defaults: {{ toJson .Values.defaults | quote }}
          size: small
    values: {part: {objects: "{{ own_doing }}"}}
    install: [--namespace, "{{ ns }}", --values, "{{ home }}/values.json", "{{ home }}/given"]
  module_defaults:
    kubernetes.core.helm:
      name: "{{ item }}"
      namespace: "{{ ns }}"
      chart_ref: "{{ home }}/given"
      values: "{{ values }}"
      post_renderer: "{{ 'cat' if item == 'rendered' else omit }}"
  tasks:
    - name: Copy the chart
      ansible.builtin.copy: {src: "{{ given }}", dest: "{{ home }}", mode: preserve}
    - name: Give its subchart a null default, which Helm 3 and Helm 4 read differently
      ansible.builtin.copy: {content: "defaults: {unset: null}", dest: "{{ home }}/given/charts/part/values.yaml", mode: "0600"}
    - name: Write the values
      ansible.builtin.copy: {content: "{{ values | to_json }}", dest: "{{ home }}/values.json", mode: "0600"}
    - name: Install with each helm program
      ansible.builtin.command: {argv: "{{ item + install }}"}
      loop: [["{{ helm3 }}", install, three], ["{{ helm4 }}", install, four]]
    - name: Install
      kubernetes.core.helm:
      loop: [ours, rendered]
    - name: Give the cluster another API
      kubernetes.core.k8s: {definition: ["{{ lamps }}", "{{ lamp }}"], namespace: "{{ ns }}"}

    - name: Run again
      kubernetes.core.helm:
      loop: [three, four, ours, rendered]
      register: again
      failed_when: again is failed or again is changed
    - name: A post-renderer that breaks fails a rerun, since its output is not known
      kubernetes.core.helm: {post_renderer: "false"}
      loop: [rendered]
      register: again
      failed_when: again is changed or again.msg is not search('cannot be checked for changes.*post render')
    - name: Every password is still there
      ansible.builtin.assert:
        that: query('kubernetes.core.k8s', kind='Secret', namespace=ns, field_selector='type=Opaque') | length == 4

    - name: Edit the subchart
      ansible.builtin.replace: {path: "{{ home }}/given/charts/part/templates/objects.yaml", regexp: 'tpl \. \$', replace: '\g<0> | replace "small" "big"'}
    - name: That is an upgrade, which this chart refuses
      kubernetes.core.helm:
      loop: [three, four, ours, rendered]
      register: edited
      failed_when: "'give the password' not in edited.msg or edited is changed"
    - name: With install_only it is not, and the chart is not even read
      kubernetes.core.helm: {install_only: true, chart_ref: /no/such/chart}
      loop: [three, ours]
      register: again
      failed_when: again is failed or again is changed or again.status.revision != '1'
    - name: With install_only a release that is missing or never came up is installed
      kubernetes.core.helm:
        name: once
        install_only: true
        values: {objects: ["{apiVersion: v1, kind: ConfigMap, metadata: {name: {{ item }} }}"]}
      loop: [Not_A_Name, first, second]
      ignore_errors: true
      register: once
    - name: The first failed, and the third found it deployed
      ansible.builtin.assert:
        that: once.results | map(attribute='failed') | list == [true, false, false] and once.results[1] is changed and once.results[2] is not changed
    - name: Remove the CRD
      kubernetes.core.k8s: {definition: "{{ lamps }}", state: absent}
