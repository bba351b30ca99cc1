- name: A push and a pod arrive while pruning, and the registry fails midway
  hosts: localhost
  gather_facts: false
  module_defaults:
    group/community.okd.okd: {host: "{{ api }}", ca_cert: "{{ ca }}", api_key: pruner-plain}
  tasks:
    - name: Meet an invalid reference
      community.okd.openshift_adm_prune_images:
      register: invalid
      failed_when: invalid.changed or 'Not An Image' not in invalid.msg
    - name: Do not trust the registry, since only the API server's check is off
      community.okd.openshift_adm_prune_images: {ignore_invalid_refs: true, validate_certs: false, registry_validate_certs: true}
      register: untrusted
      failed_when: untrusted.changed or 'unknown authority' not in untrusted.msg
    - name: Fail at the first blob
      community.okd.openshift_adm_prune_images:
        {ignore_invalid_refs: true, api_key: pruner-unlucky, registry_url: "{{ registry }}", registry_ca_cert: "{{ ca }}"}
      register: broken
      failed_when: "'had deleted 3 of 6 items' not in broken.msg"
    - name: Finish, and leave the stream as it is
      community.okd.openshift_adm_prune_images: {ignore_invalid_refs: true, prune_over_size_limit: true, registry_validate_certs: false}
      register: resumed
    - name: Each run told what it did
      ansible.builtin.assert:
        that:
          - broken is changed and broken.deleted_images == []
          - broken.updated_image_streams[0].status.tags | map(attribute='tag') == ['pushed']
          - resumed.deleted_images | map(attribute='metadata.name') == [digests.old]
