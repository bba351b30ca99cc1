- hosts: localhost
  gather_facts: false
  vars:
    inline: {greeting: "12345e3", answer: "y", nested: {set: inline}}
    flags:
      - {value: "nested.set=it's so"}
      - {value: "text=007", value_type: string}
      - {value: 'list=["it''s", 1]', value_type: json}
      - {value: "note={{ note }}", value_type: file}
  tasks:
    - ansible.builtin.copy:
        dest: "{{ vaulted }}"
        content: "{{ 'nested: {both: vaulted}' | vault('open sesame') }}"
        mode: "0600"

    - name: Install with values of every kind
      kubernetes.core.helm: &install
        name: web
        namespace: "{{ ns }}"
        chart_ref: "{{ chart }}"
        values_files: ["{{ first }}", "{{ vaulted }}", "{{ url }}"]
        values: "{{ inline }}"
        set_values: "{{ flags }}"
      register: installed

    - name: Run again
      kubernetes.core.helm: *install
      register: again

    - name: Change the values beside the files
      kubernetes.core.helm:
        <<: *install
        values: {greeting: "y"}
      register: new_values

    - name: Change set_values
      kubernetes.core.helm:
        <<: *install
        values: {greeting: "y"}
        set_values: [{value: "greeting=it's new"}]
      register: new_flags

    - kubernetes.core.k8s_info: {kind: ConfigMap, name: web, namespace: "{{ ns }}"}
      register: made

    - ansible.builtin.assert:
        that:
          - installed is changed and again is not changed and new_values is changed and new_flags is changed
          - installed.status['values'] == expected
          - made.resources[0].data.greeting == "it's new"
      vars:
        expected:
          greeting: "12345e3"
          answer: "y"
          nested: {first: 1, both: vaulted, url: 3, set: "it's so"}
          text: "007"
          list: ["it's", 1]
          note: from a file
