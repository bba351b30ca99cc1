- name: A source is found in the role, vaulted or not
  tags: ["differs:cp-role"]
  kubernetes.core.k8s_cp: {local_path: "{{ item }}", remote_path: /tmp/site/}
  loop: [pages/, password]
