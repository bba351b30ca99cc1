- hosts: all
  gather_facts: false
  become: true
  module_defaults:
    group/kubernetes.core.k8s: {namespace: "{{ ns }}"}
  vars:
    tools: registry.test/busybox:1
  tasks:
    - name: Apply the host's directory twice, then try only a part of it
      kubernetes.core.k8s: {src: "/run/homes/root/{{ item }}", wait: true, prune: {set: app}}
      loop: [app, app, "app/w*.yml"]
      register: applied
      failed_when: false
    - name: Apply that part in a task of its own
      kubernetes.core.k8s: {src: "/run/homes/root/app/w*.yml", wait: true, prune: {set: app}}
      register: part
    - kubeplay.core.k8s_job: {image: "{{ tools }}", argv: [echo, migrated]}
      register: job
    - kubeplay.core.k8s_uri: {pod: web, port: 80, return_content: true}
      register: asked
    - name: Copy a file of the host into an image with no tools
      kubernetes.core.k8s_cp:
        label_selectors: [app=web]
        container: bare
        debug_image: "{{ tools }}"
        local_path: /run/homes/root/app/settings.yml
        remote_path: /data/settings.yml
    - name: And back
      kubernetes.core.k8s_cp:
        {pod: web, container: bare, debug_image: "{{ tools }}", state: from_pod, remote_path: /data/settings.yml, local_path: /run/homes/root/back.yml}
    - ansible.builtin.slurp: {src: /run/homes/root/back.yml}
      register: back
    - ansible.builtin.assert:
        that:
          - applied.results | map(attribute='changed') | list == [true, false, false]
          - "'another of its loop items' in applied.results[2].msg"
          - part.pruned | map(attribute='name') | list == ['settings']
          - job.log == 'migrated\n' and asked.content == 'ok\n'
          - back.content | b64decode is search('settings')
