- name: Read each kind of source
  kubernetes.core.k8s: {src: "{{ item.src }}", recursive: "{{ item.recursive | default(false) }}"}
  check_mode: true
  loop:
    - {src: app, names: [first, second, vaulted]}
    - {src: app/, recursive: true, names: [first, second, vaulted, deep]}
    - {src: "app/[!1]*.y*ml", names: [second, vaulted]}
    - {src: "a*/*/*.yml", names: [deep]}
    - {src: overlay, names: [prod-built, prod-login]}
    - {src: [app/deeper, app/30-vaulted.yml, "*/10-*"], names: [deep, vaulted, first]}
  register: folders_read
  failed_when: folders_read is failed or folders_read.changes | map(attribute='name') | list != item.names

- name: Write a folder and a kustomization, twice
  kubernetes.core.k8s: {src: [app, overlay]}
  loop: [1, 2]
  register: folders_written
