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
    shop:
      - {apiVersion: image.openshift.io/v1, kind: ImageStream, metadata: {name: shop}}
      - "{{ tag | combine({'metadata': {'name': 'shop:stable'}}) }}"
      - "{{ marker | combine({'metadata': {'name': 'shop'}}) }}"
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
    - name: Fail before a tag's turn
      community.okd.k8s: {name: "web:late", definition: "{{ [marker | combine({'data': {'bad key': ''}}), tag] }}", prune: {set: tags}}
      register: stopped
      failed_when: "'bad key' not in stopped.msg | default('')"
    - name: Make that tag outside the set
      community.okd.k8s: {name: "web:late", definition: "{{ tag }}"}
    - name: The set leaves it alone
      community.okd.k8s: {definition: "{{ marker }}", prune: {set: tags}}
      register: foreign
      failed_when: foreign.pruned != []
    - name: Make a stream and its tag in one set
      community.okd.k8s: {definition: "{{ shop }}", prune: {set: shop}}
    - name: Drop the stream, and keep the tag
      community.okd.k8s: {definition: "{{ shop[1:] }}", prune: {set: shop}}
      register: held
      failed_when: held is changed or 'it would take with it ImageStreamTag' not in held.warnings | join
    - name: Drop the tag too
      community.okd.k8s: {definition: "{{ shop[2:] }}", prune: {set: shop}}
      register: released
      failed_when: "'shop' not in released.pruned | map(attribute='name')"
    - name: Only what the set made and no longer needs was pruned
      ansible.builtin.assert:
        that:
          - applied.results | map(attribute='changed') | list == [true, true, false]
          - dropped.results | map(attribute='changed') | list == [true, true, false]
          - dropped.results[1].pruned | map(attribute='name') | list == ['web:stable']
          - stream.spec.tags | map(attribute='name') | list == ['base', 'late']
      vars:
        stream: "{{ lookup('kubernetes.core.k8s', api_version='image.openshift.io/v1', kind='ImageStream', namespace=ns, resource_name='web') }}"
