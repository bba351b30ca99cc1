# needs: openshift
# uncompared
- name: An ImageStreamTag is a member of a set, though it cannot be labelled
  hosts: localhost
  gather_facts: false
  module_defaults:
    group/community.okd.okd: {namespace: "{{ ns }}"}
  vars:
    marker: {apiVersion: v1, kind: ConfigMap, metadata: {name: marker}}
    tag: {apiVersion: image.openshift.io/v1, kind: ImageStreamTag, tag: {from: {kind: ImageStreamTag, name: "web:base"}}}
  tasks:
    - name: Make a stream
      community.okd.k8s: {api_version: image.openshift.io/v1, kind: ImageStream, name: web, definition: {spec: {tags: [{name: base}]}}}
    - name: A tag that exists is not adopted
      community.okd.k8s: {name: "web:base", definition: "{{ tag }}", prune: {set: tags}}
      register: adopted
      failed_when: adopted is changed or 'exists already' not in adopted.msg
    - name: Apply a new one, which has no image yet, in check mode, then twice
      community.okd.k8s: {name: "web:stable", definition: "{{ [marker, tag] }}", prune: {set: tags}}
      check_mode: "{{ item == 'check' }}"
      loop: [check, first, second]
      register: applied
    - name: Drop it in check mode, then twice
      community.okd.k8s: {definition: "{{ marker }}", prune: {set: tags}, wait: true}
      check_mode: "{{ item == 'check' }}"
      loop: [check, first, second]
      register: dropped
    - name: Only that tag was pruned
      ansible.builtin.assert:
        that:
          - applied.results | map(attribute='changed') | list == [true, true, false]
          - dropped.results | map(attribute='changed') | list == [true, true, false]
          - dropped.results[1].pruned | map(attribute='name') | list == ['web:stable']
          - stream.spec.tags | map(attribute='name') | list == ['base']
      vars:
        stream: "{{ lookup('kubernetes.core.k8s', api_version='image.openshift.io/v1', kind='ImageStream', namespace=ns, resource_name='web') }}"
