# uncompared
- name: Neither an empty definition nor ciphertext replaces live data
  hosts: localhost
  gather_facts: false
  module_defaults:
    group/kubernetes.core.k8s: {namespace: "{{ ns }}"}
  vars:
    encrypted: ENC[AES256_GCM,data:bWFkZS11cA==,iv:bWFkZS11cA==,tag:bWFkZS11cA==,type:str]
    key: "-----BEGIN PRIVATE KEY-----\nMadeUpKeyMaterial0123456789\n-----END PRIVATE KEY-----\n"
  tasks:
    - name: Apply a Secret
      kubernetes.core.k8s: {kind: Secret, name: login, apply: true, definition: {stringData: {password: working}}}

    - name: An empty definition does not strip it
      kubernetes.core.k8s: "{{ {'kind': 'Secret', 'name': 'login'} | combine(item) }}"
      register: r
      failed_when: r is changed or 'strips the object' not in r.msg | default('')
      loop:
        - {definition: "", force: true}
        - {definition: {}, apply: true}
        - {definition: [], apply: true}
        - {definition: null, force: true}
        - {src: "", force: true}

    - name: An empty definition is fine where nothing is lost
      kubernetes.core.k8s: {kind: ConfigMap, name: bare, definition: {}, apply: true}
      register: r
      failed_when: r is failed or r.changed != item
      loop: [true, false]

    - name: An encrypted manifest stops the objects before it too
      kubernetes.core.k8s:
        continue_on_error: true
        definition:
          - {kind: ConfigMap, metadata: {name: earlier}}
          - {kind: Secret, metadata: {name: login}, stringData: {password: "{{ encrypted }}"}}
      register: manifest
      ignore_errors: true
    - name: An encrypted literal
      kubeplay.core.k8s_config: {kind: Secret, name: login, literals: {password: "{{ encrypted }}"}}
      register: literal
      ignore_errors: true
    - name: An encrypted patch
      kubernetes.core.k8s_json_patch: {kind: Secret, name: login, patch: [{op: add, path: /data/password, value: "{{ encrypted | b64encode }}"}]}
      register: patch
      ignore_errors: true
    - name: All were rejected, and the password still works
      ansible.builtin.assert:
        that:
          - "'stringData.password is encrypted with SOPS' in manifest.msg"
          - "'SOPS' in literal.msg and 'SOPS' in patch.msg"
          - query('kubernetes.core.k8s', kind='ConfigMap', namespace=ns, resource_name='earlier') == []
          - lookup('kubernetes.core.k8s', kind='Secret', namespace=ns, resource_name='login').data.password | b64decode == 'working'

    - name: Content in the place of a path is not quoted
      kubeplay.core.k8s_config: "{{ {'kind': 'Secret', 'name': 'tls'} | combine(item) }}"
      register: r
      failed_when: "'msg' not in r or 'MadeUp' in r.msg"
      loop:
        - {files: ["tls.key={{ key }}"]}
        - {files: ["{{ key }}"], kind: ConfigMap}
        - {files: [password=MadeUp.word]}
        - {files: [MadeUpToken==]}
        - {env_files: ["A=MadeUpValue\nB=MadeUpValue\n"]}
        - {env_files: [PASSWORD=MadeUpValue]}
        - {literals: {a: b}, client_key: "{{ key }}"}
        - {literals: {a: b}, client_key: "{{ key | b64encode }}MadeUp"}
      loop_control: {label: hidden}

    - name: A name stays readable although a value is the same
      kubeplay.core.k8s_config: {kind: Secret, name: postgres-login, namespace: "{{ ns }}-none", literals: {user: postgres, db: "{{ ns }}-none"}}
      register: r
      failed_when: (ns ~ '-none/postgres-login') not in r.msg | default('') or '***' in r.msg
