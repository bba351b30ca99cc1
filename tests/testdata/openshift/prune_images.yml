- name: Unused images go, and nothing does while the cluster or the registry refuses
  hosts: localhost
  gather_facts: false
  module_defaults:
    group/community.okd.okd: {host: "{{ api }}", ca_cert: "{{ ca }}", api_key: pruner-plain}
  vars:
    unused: "{{ ['old', 'orphan', 'oldlist', 'oldchild', 'tool'] | map('extract', digests) | sort }}"
  tasks:
    - name: Be refused
      community.okd.openshift_adm_prune_images:
        api_key: "{{ item.token | default('pruner-plain') }}"
        keep_younger_than: "{{ item.age | default(0) }}"
        registry_url: "{{ item.url | default(omit) }}"
        registry_ca_cert: "{{ item.ca | default(omit) }}"
      loop:
        - {token: pruner-blind, says: Failed to list cronjobs}
        - {token: stranger, says: 401 Unauthorized}
        - {token: pruner-misled, says: 307 Temporary Redirect}
        - {age: -1, says: keep_younger_than must be}
        - {url: "{{ registry }}/v2?x", says: registry_url must be}
        - {ca: "{{ playbook_dir }}/prune_images.yml", says: holds no PEM certificate}
      loop_control: {label: "{{ item.says }}"}
      register: refused
      failed_when: refused.changed or item.says not in refused.msg
    - name: Preview, prune, and prune again
      community.okd.openshift_adm_prune_images: {keep_younger_than: 60}
      check_mode: "{{ item == 'check' }}"
      diff: true
      loop: [check, first, second]
      register: runs
    - name: The preview was the plan, and the second run had none
      vars: {check: "{{ runs.results[0] }}", first: "{{ runs.results[1] }}", second: "{{ runs.results[2] }}"}
      ansible.builtin.assert:
        that:
          - runs.results | map(attribute='changed') == [true, true, false]
          - first.deleted_images | map(attribute='metadata.name') == unused
          - first.deleted_images | map(attribute='details.name') == unused
          - check.deleted_images == first.deleted_images
          - check.diff == first.diff and first.diff | length == 8
          - check.changes == first.changes and first.changes | map(attribute='kind') == ['ImageStream'] * 2 + ['Image'] * 5
          - check.unknown | length == 1 and second.changes == []
          - first.updated_image_streams | map(attribute='status.tags') | map('length') == [0, 11]
          - second.deleted_images == [] and second.updated_image_streams == []
