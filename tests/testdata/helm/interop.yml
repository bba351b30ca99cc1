- name: Share releases with the helm program
  hosts: localhost
  gather_facts: false
  vars:
    given:
      big: 98765432109
      nested: {dropped: null, unknown: null, deep: {more: "12345e3"}, new: {unknown: null}}
      child: {size: 3000000, dropped: null, unknown: null}
      extra: null
    inputs: [--namespace, "{{ ns }}", --values, "{{ lookup('env', 'HOME') }}/values.json", --set, count=12345678901]
  module_defaults:
    kubernetes.core.helm:
      namespace: "{{ ns }}"
      chart_ref: "{{ chart }}"
      values: "{{ given }}"
      set_values: [{value: count=12345678901}]
  tasks:
    - name: Write the values
      ansible.builtin.copy: {content: "{{ given | to_json }}", dest: "{{ inputs[3] }}", mode: "0600"}

    - name: Install with the program
      ansible.builtin.command: {argv: "{{ [helm, 'install', 'theirs', chart] + inputs }}"}

    - name: Give the same inputs
      kubernetes.core.helm: {name: theirs}
      diff: true
      register: same
      failed_when: same is failed or same is changed

    - name: Upgrade the program's release
      kubernetes.core.helm: {name: theirs, values: "{{ given | combine({'word': 'kubeplay'}) }}"}
      register: upgraded

    - name: Install a release
      kubernetes.core.helm: {name: ours}

    - name: List and upgrade with the program
      ansible.builtin.command: {argv: "{{ [helm] + item }}"}
      loop:
        - [list, --namespace, "{{ ns }}", --output, json]
        - "{{ ['upgrade', 'ours', chart, '--set', 'word=program'] + inputs }}"
      register: program

    - name: Give the inputs of the program's upgrade
      kubernetes.core.helm: {name: ours, values: "{{ given | combine({'word': 'program'}) }}"}
      register: after_upgrade

    - name: Read the upgraded objects
      kubernetes.core.k8s_info: {kind: ConfigMap, namespace: "{{ ns }}"}
      register: before

    - name: Roll back with the program
      ansible.builtin.command: {argv: ["{{ helm }}", rollback, ours, --namespace, "{{ ns }}"]}

    - name: Give the first inputs again
      kubernetes.core.helm: {name: ours}
      register: after_rollback

    - name: Roll back to the program's revision
      kubeplay.core.helm_rollback: {name: theirs, namespace: "{{ ns }}"}

    - name: Give the first inputs to that
      kubernetes.core.helm: {name: theirs}
      register: restored

    - name: Read the restored objects
      kubernetes.core.k8s_info: {kind: ConfigMap, namespace: "{{ ns }}"}
      register: after

    - name: Check the results
      vars:
        old: "{{ dict(before.resources | map(attribute='metadata.name') | zip(before.resources)) }}"
        new: "{{ dict(after.resources | map(attribute='metadata.name') | zip(after.resources)) }}"
        listed: "{{ program.results[0].stdout | from_json }}"
      ansible.builtin.assert:
        that:
          - upgraded is changed and upgraded.status.revision == '2'
          - listed | map(attribute='name') | list == ['ours', 'theirs']
          - listed | map(attribute='status') | list == ['deployed', 'deployed']
          - after_upgrade is not changed and after_upgrade.status.revision == '2'
          - after_rollback is not changed and after_rollback.status.revision == '3'
          - restored is not changed and restored.status.revision == '3'
          - old.theirs.data.word == 'kubeplay' and old.ours.data.word == 'program'
          - new.ours.data.word == new.theirs.data.word == 'default' and new.ours.data.big == new.theirs.data.big
          - new['ours-child'].data == new['theirs-child'].data
          - "'ours-hook' in new and 'ours-absent' not in new"
