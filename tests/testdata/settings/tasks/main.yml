- name: Make each kind from files
  kubeplay.core.k8s_config:
    namespace: "{{ ns }}"
    kind: "{{ item }}"
    name: files
    directory: conf
    files: [more, renamed=key.der, alias.txt]
    literals: {word: dummy-literal, port: 80, debug: true}
  loop: [ConfigMap, Secret]

- name: Make each kind from an env file
  kubeplay.core.k8s_config: {namespace: "{{ ns }}", kind: "{{ item }}", name: env, env_files: app.env}
  loop: [ConfigMap, Secret]

- name: The cluster holds what kubectl makes
  kubeplay.core.k8s_info: {namespace: "{{ ns }}", kind: "{{ item.split('-')[0] }}", name: "{{ item.split('-')[1] }}"}
  loop: [ConfigMap-files, ConfigMap-env, Secret-files, Secret-env]
  register: live
  vars:
    theirs: "{{ (kubectl_made | b64decode | from_json)[item] }}"
  failed_when: >-
    live.resources[0].data != theirs.data or live.resources[0].binaryData | default({}) != theirs.binaryData | default({})
