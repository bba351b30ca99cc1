- hosts: localhost
  gather_facts: false
  module_defaults:
    group/kubeplay.core.k8s: {namespace: "{{ ns }}"}
  vars:
    binary: "logo={{ config_dir }}/key.der"
    first: {name: app, files: ["{{ binary }}"], literals: {colour: red, old: x}, labels: {app: web}, annotations: {note: 1}}
    second: {name: app, literals: {colour: blue, logo: text}}
    secret: {name: app, kind: Secret, type: example.com/word, literals: {password: "{{ word }}", old: "{{ word }}"}}
    hashed: {name: hashed, append_hash: true, files: ["{{ binary }}"]}
  tasks:
    - name: Check mode would create
      kubernetes.core.k8s_config: "{{ item }}"
      loop: ["{{ first }}"]
      check_mode: true
      register: checked
    - name: Create, and run again
      kubeplay.core.k8s_config: "{{ item }}"
      loop: ["{{ first }}", "{{ first }}"]
      register: made
    - name: Someone else adds a label and a key
      kubeplay.core.k8s: {definition: {kind: ConfigMap, metadata: {name: app, labels: {team: a}}, data: {foreign: x}}}
    - name: Check mode would update
      kubeplay.core.k8s_config: "{{ item }}"
      loop: ["{{ second }}"]
      check_mode: true
      register: previewed
    - name: Update, run again, empty, and delete twice
      kubeplay.core.k8s_config: "{{ item }}"
      loop: ["{{ second }}", "{{ second }}", {name: app, literals: {}}, {name: app, state: absent, files: [gone]}, {name: app, state: absent}]
      register: updated
    - name: Hash the content
      kubeplay.core.k8s_config: "{{ hashed | combine(item) }}"
      loop:
        - {}
        - {labels: {}}
        - {files: ["logo={{ config_dir }}/conf/logo.png"]}
        - {state: absent}
        - {files: [], literals: {a: b}}
      register: named
    - name: Create a Secret twice
      kubeplay.core.k8s_config: "{{ secret }}"
      loop: [1, 2]
      register: hidden
    - name: Another tool leaves a copy of the values in an annotation
      kubeplay.core.k8s: {apply: true, definition: {kind: Secret, metadata: {name: app}, stringData: {password: "{{ word }}"}}}
      no_log: true
    - name: Change the Secret
      kubeplay.core.k8s_config: {name: app, kind: Secret, literals: {password: "{{ other }}"}}
      register: rotated
    - name: Delete the Secret
      kubeplay.core.k8s_config: {name: app, kind: Secret, state: absent}
    - name: Exactly 1 MiB fits
      kubeplay.core.k8s_config: {name: large, kind: Secret, files: ["{{ large }}"]}
    - ansible.builtin.assert:
        that:
          - checked is changed and previewed is changed
          - made.results | map(attribute='changed') == [true, false]
          - made.results | map(attribute='method') == ['create', 'update']
          - made.results[0].name == 'app' and made.results[0].result.metadata.annotations.note == '1'
          - updated.results | map(attribute='changed') == [true, false, true, true, false]
          - updated.results[0].result.data == second.literals and 'binaryData' not in updated.results[0].result
          - "updated.results[0].result.metadata.labels == {'app': 'web', 'team': 'a'}"
          - "'data' not in updated.results[2].result"
          - named.results | map(attribute='changed') == [true, false, true, true, true]
          - named.results[0].name == named.results[3].name != named.results[2].name
          - named.results[4].name == named.results[4].result | combine(dict(metadata=dict(name='hashed'))) | kubeplay.core.k8s_config_resource_name
          - hidden.results | map(attribute='changed') == [true, false]
          - rotated is changed and rotated.result.data == dict(password='********') and rotated.result.type == secret.type

    - name: Bad input is refused
      kubeplay.core.k8s_config: "{{ {'name': 'bad'} | combine(item.0) }}"
      register: refused
      failed_when: item.1 not in refused.msg | default('')
      loop:
        - [{}, one of the following is required]
        - [{directory: ""}, is empty]
        - [{files: [gone]}, Could not find or access 'gone']
        - [{files: [a=]}, must be PATH or KEY=PATH]
        - [{literals: {version: 1.10}}, quote it]
        - [{literals: {a: null}}, must be text]
        - [{literals: {}, type: Opaque}, only a Secret has a type]
        - [{files: ["{{ large }}"], literals: {a: b}}, past 1 MiB]
    - name: Nothing came of it
      kubeplay.core.k8s_info: {kind: ConfigMap, name: bad}
      register: left
      failed_when: left.resources != []
