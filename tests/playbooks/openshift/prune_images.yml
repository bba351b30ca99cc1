# needs: openshift
# alone
# The incumbent reads every namespace, and crashes on what other playbooks leave there.
- name: One namespace's images are pruned by size, by origin and by use
  hosts: localhost
  gather_facts: false
  vars:
    names: [large, imported, small, used, list, child]
    # No registry is involved, so a digest need only be well formed.
    digest: "{{ dict(names | zip(names | map('hash', 'sha256') | map('regex_replace', '^', 'sha256:'))) }}"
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
          dockerImageManifests: {{ ([{'digest': digest.child}] if name == 'list' else []) | to_json }}
          ---
          {% endfor %}
          apiVersion: image.openshift.io/v1
          kind: ImageStream
          metadata: {name: web}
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
    - name: Tag the images, as a push would
      ansible.builtin.include_tasks: files/write-status.yml
      vars:
        path: image.openshift.io/v1/namespaces/{{ ns }}/imagestreams/web
        status: |
          dockerImageRepository: registry.test/{{ ns }}/web
          tags:
          {% for name in names if name != 'child' %}
            - {tag: {{ name }}, items: [{image: "{{ digest[name] }}", created: "2020-01-01T00:00:00Z"}]}
          {% endfor %}
    - name: Keep what is young
      community.okd.openshift_adm_prune_images: {keep_younger_than: 60}
      register: young
    - name: Prune by size
      community.okd.openshift_adm_prune_images: {prune_over_size_limit: true}
      register: large
      tags: ["differs:pruned-items"]
    - name: Preview what was pushed
      community.okd.openshift_adm_prune_images: {all_images: false}
      check_mode: true
      register: pushed
      tags: ["differs:pruned-items"]
    - name: Prune the rest, twice
      community.okd.openshift_adm_prune_images:
      loop: [first, second]
      register: rest
      tags: ["differs:pruned-items"]
    - name: Read the manifest list's child, which only a prune of the whole cluster may take
      kubernetes.core.k8s_info: {api_version: image.openshift.io/v1, kind: Image, name: "{{ digest.child }}"}
      register: child
    - name: Remove the images that stayed, since they are in no namespace
      community.okd.k8s: {api_version: image.openshift.io/v1, kind: Image, name: "{{ digest[item] }}", state: absent}
      loop: [used, child]
    - name: Each run took its own
      ansible.builtin.assert:
        that:
          - young is not changed and rest.results[1] is not changed
          - large.deleted_images | map(attribute='metadata.name') == [digest.large]
          - large.deleted_images[0].details == dict(name=digest.large, group='image.openshift.io', kind='images', uid=large.deleted_images[0].metadata.uid)
          - pushed.deleted_images | map(attribute='details.name') | sort == [digest.small, digest.list] | sort
          - rest.results[0].deleted_images | map(attribute='details.name') | sort == [digest.imported, digest.small, digest.list] | sort
          - child.resources | length == 1
          - rest.results[0].updated_image_streams[0].status.tags | map(attribute='tag') == ['used']
