# Runs first with --check, then for real, and then with --check again. `exists` says whether the real run has been.
- name: Restart pods by a checksum
  hosts: localhost
  gather_facts: false
  module_defaults:
    group/kubeplay.core.k8s: {namespace: "{{ ns }}", name: web}
  tasks:
    - name: Store the same content from two sources
      kubeplay.core.k8s_config: "{{ item }}"
      loop:
        - {literals: {b: two, a: one}}
        - {env_files: ["{{ env_file }}"], labels: {new: label}, name: hashed, append_hash: true, password: sum}
        - {literals: {}, name: empty}
      register: settings
    - name: Keep, keep again, and rotate on demand
      kubeplay.core.k8s_config:
        kind: Secret
        literals: {user: shop}
        generate: {token: {}, password: {rotate: "{{ item }}"}}
      loop: [false, "no", "{{ rotate_password | default(false) }}"]
      register: login
    - name: Use the checksums, without quotes
      kubeplay.core.k8s:
        definition: |
          apiVersion: v1
          kind: PodTemplate
          template:
            metadata:
              labels:
                settings: {{ settings.results[0].checksum }}
              annotations:
                login: {{ login.results[2].checksum }}
            spec: {containers: [{name: web, image: web}]}
      register: pods
    - name: Delete an object
      kubeplay.core.k8s_config: {name: empty, state: absent}
      register: deleted
    - name: The checksums follow the content
      vars:
        sums: "{{ settings.results | map(attribute='checksum') | list }}"
        logins: "{{ login.results | map(attribute='checksum') | list }}"
        rotates: "{{ rotate_password | default(false) | bool }}"
      ansible.builtin.assert:
        that:
          - (sums + logins) | reject('match', 'sum-[0-9a-f]{32}$') | list == []
          - sums[0] == sums[1] and sums[0] != sums[2]
          - logins[0] == logins[1] and (logins[1] != logins[2]) == rotates | bool
          - login.results | map(attribute='changed') | list == [not exists, false, rotates | bool]
          - pods.changed == (rotates | bool or not exists)
          - deleted is changed and 'checksum' not in deleted
