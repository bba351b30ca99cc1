- name: Results list what changed, and diffs show only what a reviewer wrote
  hosts: localhost
  gather_facts: false
  module_defaults:
    group/kubernetes.core.k8s: {namespace: "{{ ns }}"}
  vars:
    kubeconfig: "{{ lookup('file', lookup('env', 'KUBECONFIG')) | from_yaml }}"
    server: "{{ kubeconfig.clusters[0].cluster.server }}"
    printed: {kind: ConfigMap, metadata: {name: printed}}
    secret: {kind: Secret, metadata: {name: secret}, stringData: {word: planted}}
    keep: {kind: ConfigMap, metadata: {name: keep}}
  tasks:
    - name: Print the diffs of creates, of a first apply, and of one line in a file
      kubernetes.core.k8s: "{{ item }}"
      loop:
        - {definition: ["{{ printed | combine({'data': {'file': 'old\nsame\n'}}) }}", "{{ secret }}"]}
        - {apply: true, definition: "{{ printed | combine({'data': {'file': 'old\nsame\n'}}) }}"}
        - {apply: true, definition: "{{ printed | combine({'data': {'file': 'new\nsame\n'}}) }}"}
      loop_control: {label: a step}
    - name: Write in many ways
      kubernetes.core.k8s: "{{ item.args }}"
      check_mode: "{{ item.check | default(false) }}"
      loop:
        - args: {kind: ConfigMap, generate_name: run-}
          check: true
          want: [create run-]
        - args: {force: true, kind: ConfigMap, name: printed, definition: {data: {a: b, c: planted}}, hidden_fields: [data.c]}
          want: [update printed]
        - args: {kind: ConfigMap, name: printed, definition: {data: {c: planted2}}, hidden_fields: [data.c, metadata.managedFields]}
          want: []
        - args: {apply: true, kind: Secret, name: secret, definition: {stringData: {word: planted2}}, hidden_fields: [kind]}
          want: [update secret]
        - args: {definition: [{kind: ConfigMap, metadata: {name: BAD}}, {kind: ConfigMap, metadata: {name: a, labels: {a: b}}}], continue_on_error: true}
          want: [create a]
        - args: {state: absent, kind: ConfigMap, label_selectors: [a=b]}
          want: [delete a]
        - args: {definition: ["{{ keep }}", {kind: ConfigMap, metadata: {name: drop}}], prune: {set: set}}
          want: [create keep, create drop]
        - args: {definition: {apiVersion: authorization.k8s.io/v1, kind: SelfSubjectAccessReview, spec: {resourceAttributes: {verb: get}}}}
          want: []
        - args: {kind: ConfigMap, name: hosted, kubeconfig: "{{ kubeconfig }}", host: "{{ server }}"}
          want: [create hosted]
        - args: {definition: [{kind: ConfigMap, metadata: {name: first}}, {kind: ConfigMap, metadata: {name: BAD}}]}
          want: [create first]
      loop_control: {label: "{{ item.want }}"}
      register: written
      failed_when: >-
        written.changes | map(attribute='action') | zip(written.changes | map(attribute='name')) | map('join', ' ') | list != item.want
    - name: Prune beside one unchanged object
      kubernetes.core.k8s: {definition: "{{ keep }}", prune: {set: set}}
      register: pruned
    - name: Preview a command
      kubernetes.core.k8s_exec: {pod: web, command: login planted}
      check_mode: true
      register: command
    - name: Preview requests
      kubeplay.core.k8s_uri: {service: web, namespace: "{{ ns }}", method: "{{ item }}", path: /planted}
      check_mode: true
      loop: [GET, POST]
      register: requests
    - name: Preview Jobs
      kubeplay.core.k8s_job: {namespace: "{{ ns }}", image: a, argv: [login, planted], keep: "{{ item }}"}
      check_mode: true
      loop: [false, true]
      register: jobs
    - name: Each entry and note is complete
      vars:
        entries: "{{ written.results | map(attribute='changes') | flatten }}"
        forced: "{{ written.results[1] }}"
      ansible.builtin.assert:
        that:
          - entries | map(attribute='cluster') | unique | list == [kubeconfig['current-context']]
          - entries | map(attribute='server') | unique | list == [server]
          - entries | map(attribute='namespace') | unique | list == [ns]
          - entries | map(attribute='apiVersion') | unique | list == ['v1']
          - entries | rejectattr('diff', 'match', '@@ ') | list == []
          - entries | to_json is not search('planted|cGxhbnRlZ|last-applied|Timestamp| uid')
          - "' name:' not in entries[0].diff and written.results[0].result.metadata.name is match('run-.')"
          - "'\n+  a: b\n' in forced.changes[0].diff and forced.diff.after == dict(data=dict(a='b'))"
          - forced.diff | sort == ['after', 'before']
          - pruned is changed and pruned.diff | length == 1 and pruned.changes | map(attribute='action') | list == ['delete']
          - command is skipped and command.unknown == ['A command runs in Pod ' ~ ns ~ '/web.']
          - "'unknown' not in requests.results[0] and requests.results[1] is skipped"
          - requests.results[1].unknown == ['A POST request is sent to Service ' ~ ns ~ '/web.']
          - jobs.results[0].changes == [] and jobs.results[1].changes[0].name == 'kubeplay-'
          - jobs.results[0].unknown[0] is match('Job ' ~ ns ~ '/kubeplay- runs')
