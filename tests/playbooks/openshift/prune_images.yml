# needs: openshift
# alone
# The incumbent reads every namespace, and crashes on what other playbooks leave there.
- name: One namespace's images are pruned by size, by origin and by use
  hosts: localhost
  gather_facts: false
  vars:
    names: [large, imported, small, used]
    # No registry is involved, so a digest need only be this run's own.
    digest: "{{ dict(names | zip(names | map('regex_replace', '^', 'sha256:' ~ ns))) }}"
  module_defaults:
    community.okd.openshift_adm_prune_images: {namespace: "{{ ns }}", prune_registry: false, ignore_invalid_refs: true}
  tasks:
    - name: Make the images, their stream, a limit and a user
      community.okd.k8s:
        namespace: "{{ ns }}"
        definition: |
          {% for name in names %}
          apiVersion: image.openshift.io/v1
          kind: Image
          metadata:
            name: "{{ digest[name] }}"
            annotations: {openshift.io/image.managed: "{{ (name != 'imported') | string | lower }}"}
          dockerImageReference: registry.test/{{ ns }}/web@{{ digest[name] }}
          dockerImageLayers: []
          dockerImageMetadata: {Size: {{ 2000 if name in ['large', 'used'] else 1000 }}}
          ---
          {% endfor %}
          apiVersion: image.openshift.io/v1
          kind: ImageStream
          metadata: {name: web}
          status:
            dockerImageRepository: registry.test/{{ ns }}/web
            tags:
          {% for name in names %}
              - {tag: {{ name }}, items: [{image: "{{ digest[name] }}", created: "2020-01-01T00:00:00Z"}]}
          {% endfor %}
          ---
          apiVersion: v1
          kind: LimitRange
          metadata: {name: images}
          spec: {limits: [{type: openshift.io/Image, max: {storage: 1Ki}}]}
          ---
          apiVersion: apps.openshift.io/v1
          kind: DeploymentConfig
          metadata: {name: web}
          spec: {template: {spec: {containers: [{name: web, image: "registry.test/{{ ns }}/web:used"}]}}}
    - name: Keep what is young
      community.okd.openshift_adm_prune_images: {keep_younger_than: 60}
      register: young
    - name: Prune by size
      community.okd.openshift_adm_prune_images: {prune_over_size_limit: true}
      register: large
    - name: Preview what was pushed
      community.okd.openshift_adm_prune_images: {all_images: false}
      check_mode: true
      register: pushed
    - name: Prune the rest, twice
      community.okd.openshift_adm_prune_images:
      loop: [first, second]
      register: rest
    - name: Each run took its own
      ansible.builtin.assert:
        that:
          - young is not changed and rest.results[1] is not changed
          - large.deleted_images | map(attribute='metadata.name') == [digest.large]
          - pushed.deleted_images | map(attribute='metadata.name') == [digest.small]
          - rest.results[0].deleted_images | map(attribute='metadata.name') | sort == [digest.imported, digest.small] | sort
          - rest.results[0].updated_image_streams[0].status.tags | map(attribute='tag') == ['used']
