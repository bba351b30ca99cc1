# needs: openshift
- name: Images are imported
  hosts: localhost
  gather_facts: false
  module_defaults:
    group/community.okd.okd: {namespace: "{{ ns }}"}
  vars:
    images: {"registry.test/shop/web:1": one, "registry.test/shop/web:2": two, "plain.test/shop/web:1": one}
  tasks:
    - name: Fill the stand-in's registries, and make a stream with aliases
      community.okd.k8s:
        definition:
          - {apiVersion: v1, kind: ConfigMap, metadata: {name: registries}, data: {images: "{{ images | to_yaml }}"}}
          - {apiVersion: image.openshift.io/v1, kind: ImageStream, metadata: {name: other}}
          - apiVersion: image.openshift.io/v1
            kind: ImageStream
            metadata: {name: aliased, annotations: {openshift.io/image.insecureRepository: "true"}}
            spec:
              tags:
                - {name: latest, from: {kind: ImageStreamTag, name: "aliased:one"}}
                - {name: one, from: {kind: DockerImage, name: "plain.test/shop/web:1"}}
                - {name: gone, from: {kind: DockerImage, name: "registry.test/shop/web:0"}}
                - {name: loop, from: {kind: ImageStreamTag, name: loop}}
                - {name: foreign, from: {kind: ImageStreamTag, name: "other:one"}}
    - name: Import all tags into two streams
      community.okd.openshift_import_image:
        {name: [a, b], source: registry.test/shop/web, all: true, scheduled: true, reference_policy: local, validate_registry_certs: true}
      register: whole
    - name: Import from a registry without a certificate
      community.okd.openshift_import_image: {name: "plain:one", source: "plain.test/shop/web:1", validate_registry_certs: false}
      register: plain
    - name: Import one tag
      tags: ["differs:import-changed", "differs:import-certs"]
      block:
        - name: Import in check mode and for real, twice
          community.okd.openshift_import_image: {name: web, source: "registry.test/shop/web:1"}
          check_mode: "{{ item == 'check' }}"
          loop: [check, real, check, real]
          register: imported
        - name: Push another image
          community.okd.k8s:
            definition: {apiVersion: v1, kind: ConfigMap, metadata: {name: registries}, data: {images: "{{ images | to_yaml | replace('one', 'new') }}"}}
        - name: Import it in check mode and for real
          community.okd.openshift_import_image: {name: web}
          check_mode: "{{ item == 'check' }}"
          diff: true
          loop: [check, real]
          register: moved
        - name: Import through an alias, then all of the stream's own tags
          community.okd.openshift_import_image: {name: aliased, all: "{{ item }}"}
          loop: [false, true]
          register: aliased
          ignore_errors: true
          tags: ["differs:import-alias"]
    - name: Refuse bad input
      community.okd.openshift_import_image: {name: "{{ item.name }}", source: "{{ item.source | default(omit) }}"}
      loop:
        - {name: "web:9", says: the tag 9 does not exist}
        - {name: web, source: "registry.test/shop/web:2", says: cannot change the source}
        - {name: "aliased:loop", says: leads back to itself}
        - {name: "aliased:foreign", says: points to no external image}
        - {name: "web@sha256:1", says: Cannot import by ID}
        - {name: missing, source: registry.test/shop/missing, says: not found}
        - {name: unsafe, source: "plain.test/shop/web:1", says: HTTP response to HTTPS client}
      register: refused
      failed_when: item.says not in refused.msg
      tags: ["differs:import-failure"]
    - name: Each did its part
      ansible.builtin.assert:
        that:
          - whole is changed and whole.result | map(attribute='metadata.name') | list == ['a', 'b']
          - whole.result[1].status.import.spec.tags | map(attribute='name') | list == ['1', '2']
          - whole.result[1].status.import.spec.tags[0].importPolicy.scheduled
          - whole.result[1].status.import.spec.tags[0].referencePolicy.type == 'Local'
          - plain.result[0].status.import.status.tags[0].tag == 'one'
          - imported.results | map(attribute='changed') | list == [true, true, false, false]
          - imported.results | map(attribute='result.0.spec.import') | list == [true] * 4
          - moved.results[0].diff == moved.results[1].diff
          - moved.results[1].diff[0].after.tags.latest.image == 'registry.test/shop/web@sha256:' + 'new' | hash('sha256')
          - aliased.results[0].result[0].spec.images[0].to.name == 'one'
          - aliased.results[0] is success and aliased.results[1] is failed and 'tag gone' in aliased.results[1].msg
          - aliased.results[1].result[0].status.images | map(attribute='status.status') | list == ['Failure', 'Success']
