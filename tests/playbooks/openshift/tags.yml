# needs: openshift
# uncompared
- name: Tags that have no image yet
  hosts: localhost
  gather_facts: false
  module_defaults:
    group/community.okd.okd: {namespace: "{{ ns }}", api_version: image.openshift.io/v1}
  vars:
    ways:
      - {name: merged}
      - {name: forced, force: true}
      - {name: applied, apply: true}
      - {name: served, apply: true, server_side_apply: {field_manager: tests}}
    alias: {kind: ImageStreamTag, tag: {from: {kind: ImageStreamTag, name: "early:one"}}}
  tasks:
    - name: In each way, write both kinds twice, preview a move, and move them
      vars:
        from: {kind: ImageStreamTag, name: "early:{{ 'one' if item.1 == 'one' else 'two' }}"}
      community.okd.k8s:
        definition:
          - {kind: ImageStreamTag, metadata: {name: "early:{{ item.0.name }}", annotations: {note: kept}}, tag: {from: "{{ from }}"}}
          - {kind: ImageTag, metadata: {name: "early:{{ item.0.name }}-2"}, spec: {name: "{{ item.0.name }}-2", from: "{{ from }}"}}
        apply: "{{ item.0.apply | default(false) }}"
        server_side_apply: "{{ item.0.server_side_apply | default(omit) }}"
        force: "{{ item.0.force | default(false) }}"
      check_mode: "{{ item.1 == 'check' }}"
      diff: true
      loop: "{{ ways | product(['one', 'one', 'check', 'two']) | list }}"
      register: runs
    - name: Remove one in check mode, then twice
      community.okd.k8s: {kind: ImageStreamTag, name: "early:merged", state: absent, wait: true}
      check_mode: "{{ item == 'check' }}"
      loop: [check, first, second]
      register: removed
    - name: Remove one twice, as a user who may not read its stream
      community.okd.k8s: {kind: ImageStreamTag, name: "early:forced", state: absent, impersonate_user: tagger}
      loop: [first, second]
      register: blind
    - name: Give a label to a new tag, and to one that exists
      community.okd.k8s: {definition: "{{ alias | combine({'metadata': {'name': 'early:labelled', 'labels': {'team': 'shop'}}}) }}"}
      loop: [first, second]
      register: labelled
      failed_when: "'Label the stream' not in labelled.msg | default('')"
    - name: Read the stream
      kubernetes.core.k8s_info: {kind: ImageStream, name: early}
      register: stream
    - name: Each rerun was unchanged, and the removed tags have gone
      vars:
        left: "{{ stream.resources[0].spec.tags | rejectattr('name', 'search', '-2|labelled') | list }}"
      ansible.builtin.assert:
        that:
          - runs.results | map(attribute='changes') | map('length') | list == [2, 0, 2, 2] * 4
          - runs.results[2].diff[0].after.tag.from.name == 'early:two'
          - removed.results | map(attribute='changed') | list == [true, true, false]
          - blind.results | map(attribute='changed') | list == [true, false]
          - left | map(attribute='name') | list == ['applied', 'served']
          - left | map(attribute='from.name') | unique == ['early:two'] and left | map(attribute='annotations.note') | unique == ['kept']

- name: Signatures, which only their image shows
  hosts: localhost
  gather_facts: false
  module_defaults:
    group/community.okd.okd: {api_version: image.openshift.io/v1}
  vars:
    digest: "sha256:{{ ns | hash('sha256') }}"
    signature: {kind: ImageSignature, metadata: {name: "{{ digest }}@ours"}, type: atomic, content: b25l}
  tasks:
    - name: Make an image
      community.okd.k8s: {kind: Image, name: "{{ digest }}", definition: {dockerImageReference: "registry.test/shop/web@{{ digest }}"}}
    - name: Sign it in check mode, then twice
      community.okd.k8s: {definition: "{{ signature }}"}
      check_mode: "{{ item == 'check' }}"
      loop: [check, first, second]
      register: signed
    - name: Give the signature other content
      community.okd.k8s: {definition: "{{ signature | combine({'content': 'dHdv'}) }}"}
      register: edited
      failed_when: "'Delete it first' not in edited.msg | default('')"
    - name: Name no image
      community.okd.k8s: {kind: ImageSignature, name: ours, state: absent}
      register: unqualified
      failed_when: "'<imageName>@<signatureName>' not in unqualified.msg | default('')"
    - name: Take it back in check mode, then twice
      community.okd.k8s: {definition: "{{ signature }}", state: absent, wait: true}
      check_mode: "{{ item == 'check' }}"
      loop: [check, first, second]
      register: removed
    - name: Remove the image
      community.okd.k8s: {kind: Image, name: "{{ digest }}", state: absent}
      diff: true
      register: image
    - name: The signature came and went
      ansible.builtin.assert:
        that:
          - signed.results | map(attribute='changed') | list == [true, true, false]
          - removed.results | map(attribute='changed') | list == [true, true, false]
          - image.diff[0].before.signatures is undefined
