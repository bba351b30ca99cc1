- name: Reused values and their nulls come out as with Helm 3
  hosts: localhost
  gather_facts: false
  vars:
    steps:
      - {word: one, nested: {kept: 5, more: null}, child: {size: 2}}
      - {nested: {kept: null, dropped: null}, word: null, step: 2}
      - {child: {dropped: null, size: null}, unset: null, step: 3}
      - {nested: {more: null, deep: {unset: null}}, step: 4}
    flags: {reuse_values: --reuse-values, reset_then_reuse_values: --reset-then-reuse-values}
  tasks:
    - name: Upgrade with the program
      ansible.builtin.command:
        argv: ["{{ helm3 }}", upgrade, --install, "theirs{{ flags[item.0] }}", "{{ chart }}", --namespace, "{{ ns }}", "{{ flags[item.0] }}", --values, "-"]
        stdin: "{{ item.1 | to_json }}"
      loop: "{{ flags | product(steps) }}"
    - name: Upgrade
      kubernetes.core.helm:
        name: "ours{{ flags[item.0] }}"
        namespace: "{{ ns }}"
        chart_ref: "{{ chart }}"
        values: "{{ item.1 }}"
        reset_values: false
        reuse_values: "{{ item.0 == 'reuse_values' }}"
        reset_then_reuse_values: "{{ item.0 != 'reuse_values' }}"
      loop: "{{ flags | product(steps) }}"
    - name: Read each revision's manifest and values
      ansible.builtin.shell: >-
        for revision in 1 2 3 4; do for what in manifest values; do
        {{ helm3 | quote }} get $what {{ item | join }} --namespace {{ ns }} --revision $revision | sed s/{{ item.0 }}//; done; done
      loop: "{{ ['theirs', 'ours'] | product(flags.values()) }}"
      register: stored
    - name: They are the same
      vars:
        texts: "{{ stored.results | map(attribute='stdout') }}"
      ansible.builtin.assert:
        that: texts[:2] == texts[2:] and texts[0] != texts[1]
