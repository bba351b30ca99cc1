- name: Files are found in the role, vaulted or not
  tags: ["differs:sources"]
  kubernetes.core.k8s: {src: "{{ item }}"}
  loop: [app.yml, vaulted.yml]
  register: app_files

- name: So are templates
  kubernetes.core.k8s: {template: [app.yml.j2, vaulted.yml.j2]}
  register: app_templates
