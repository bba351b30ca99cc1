# uncompared
- name: Add hosts that will race
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Add them
      ansible.builtin.add_host: {name: "racer-{{ item }}", ansible_connection: local}
      loop: [1, 2, 3, 4]
- name: A generated value is drawn once
  hosts: racer-*
  gather_facts: false
  module_defaults:
    group/kubernetes.core.k8s: {namespace: "{{ ns }}", kind: Secret, name: login}
  tasks:
    - name: Race to generate
      kubeplay.core.k8s_config: {generate: {password: {length: 24}}}
      register: raced
    - name: Read it as text
      kubernetes.core.k8s_info: {decode: true}
      register: first
- name: Generated values are kept, and text is decoded
  hosts: localhost
  gather_facts: false
  module_defaults:
    group/kubernetes.core.k8s: {namespace: "{{ ns }}", kind: Secret, name: login}
  vars:
    racers: "{{ groups.all | select('match', 'racer') | map('extract', hostvars) | list }}"
    password: "{{ hostvars['racer-1'].first.resources[0].stringData.password }}"
  tasks:
    - name: Add keys in check mode, then twice
      kubeplay.core.k8s_config:
        literals: {user: "{{ '{{' }} café }}"}
        generate: {password: {length: 99}, pin: {length: 6, characters: "0123456789"}, token: }
      check_mode: "{{ item == 'check' }}"
      diff: true
      loop: [check, first, second]
      register: added
    - name: Add a value that is no text
      kubernetes.core.k8s: {definition: {data: {binary: /wA=}}}
    - name: Read it, with one key hidden
      kubernetes.core.k8s_info: {decode: true, hidden_fields: [data.token]}
      register: read
    - name: Each of these is refused
      kubeplay.core.k8s_config: "{{ item.options }}"
      loop:
        - {options: {generate: {a: {length: 0}}}, says: length must be from 1}
        - {options: {generate: {a: {size: 3}}}, says: "is not one of length, characters and rotate"}
        - {options: {generate: {a: {rotate: daily}}}, says: rotate must be true or false}
        - {options: {generate: {a: 3}}, says: give a mapping}
        - {options: {generate: {a/b: }}, says: not a valid key}
        - {options: {generate: {a: }, literals: {a: b}}, says: another option gives that key}
        - {options: {generate: {a: }, kind: ConfigMap}, says: "set kind: Secret"}
        - {options: {generate: {a: }, append_hash: true}, says: cannot be combined with append_hash}
        - {options: {generate: {}, literals: {a: b}}, says: generate is empty}
      register: refused
      failed_when: refused is changed or item.says not in refused.msg
    - name: One racer drew the value, and it stayed
      vars:
        texts: "{{ read.resources[0].stringData }}"
      ansible.builtin.assert:
        that:
          - racers | map(attribute='raced.changed') | select | list | length == 1
          - racers | map(attribute='first.resources.0.stringData.password') | unique | list == [password]
          - password is match('[A-Za-z0-9]{24}$') and texts.password == password and texts.pin is match('[0-9]{6}$')
          - added.results | map(attribute='changed') | list == [true, true, false]
          - password | b64encode not in added | string
          - texts.keys() | sort == ['password', 'pin', 'user'] and 'café' in texts.user
