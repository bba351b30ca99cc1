# needs: openshift
- name: Dry runs that are real writes, and lists that ignore a selector
  hosts: localhost
  gather_facts: false
  tags: ["differs:false-dry-runs"]
  vars:
    request: {apiVersion: project.openshift.io/v1, kind: ProjectRequest, metadata: {name: "{{ ns }}-asked"}}
    tag: {apiVersion: image.openshift.io/v1, kind: ImageStreamTag}
    moves:
      - "{{ tag | combine({'metadata': {'name': 'web:canary'}, 'tag': {'from': {'kind': 'ImageStreamTag', 'name': 'web:v1'}}}) }}"
      - "{{ tag | combine({'metadata': {'name': 'web:live'}, 'tag': {'from': {'kind': 'ImageStreamTag', 'name': 'web:v2'}}}) }}"
  tasks:
    - name: Make a stream
      kubernetes.core.k8s:
        namespace: "{{ ns }}"
        definition:
          - {apiVersion: v1, kind: ConfigMap, metadata: {name: registries}, data: {images: '{"registry.test/shop/web:1": one}'}}
          - apiVersion: image.openshift.io/v1
            kind: ImageStream
            metadata: {name: web}
            spec: {tags: [{name: canary, from: {kind: ImageStreamTag, name: "web:v1"}}, {name: live, from: {kind: ImageStreamTag, name: "web:v1"}}]}
    - name: Give its tags an image
      community.okd.openshift_import_image: {namespace: "{{ ns }}", name: "web:v1", source: "registry.test/shop/web:1"}

    - name: Try each write in check mode
      check_mode: true
      diff: true
      block:
        - kubernetes.core.k8s: {namespace: "{{ ns }}", definition: "{{ item[0] }}", state: "{{ item[1] }}"}
          loop: [["{{ request }}", present], ["{{ moves[0] }}", present], ["{{ moves[1] }}", present], ["{{ moves[1] }}", absent]]
          register: checked
        - kubernetes.core.k8s_json_patch:
            api_version: image.openshift.io/v1
            kind: ImageStreamTag
            name: web:live
            namespace: "{{ ns }}"
            patch: [{op: replace, path: /tag/from/name, value: "web:v2"}]
          register: patched

    - name: Make the writes twice
      kubernetes.core.k8s: {namespace: "{{ ns }}", definition: "{{ item }}"}
      loop: ["{{ [request] }}", "{{ [request] }}", "{{ moves }}", "{{ moves }}"]
      register: written
    - name: Ask for a project that someone else has
      kubernetes.core.k8s: {definition: "{{ request }}", impersonate_user: "{{ ns }}-stranger", impersonate_groups: ["system:authenticated:oauth"]}
      register: taken

    - name: Wait for what is named
      kubernetes.core.k8s_info: "{{ item | combine({'namespace': ns, 'wait': true, 'wait_timeout': 1, 'wait_sleep': 1}) }}"
      loop:
        - {api_version: project.openshift.io/v1, kind: Project, name: "{{ ns }}-asked"}
        - {api_version: project.openshift.io/v1, kind: Project, name: "{{ ns }}-never"}
        - {api_version: image.openshift.io/v1, kind: ImageStreamTag, name: "web:live"}
      register: waits
    - name: Remove the project
      community.okd.k8s: {api_version: project.openshift.io/v1, kind: Project, name: "{{ ns }}-asked", state: absent}
      register: removed

    - name: Check mode wrote nothing, and each wait saw its own object
      ansible.builtin.assert:
        that:
          - checked.results | map(attribute='changed') | list == [true, false, true, true] and patched is changed
          - written.results | map(attribute='changed') | list == [true, false, true, false]
          - taken is not changed and 'exists already' in taken.warnings | to_json
          - waits.results | map(attribute='resources') | map('map', attribute='metadata.name') | map('list') | list == [[ns ~ '-asked'], [], ['web:live']]
          - removed is changed

- name: A trigger that is only on the live object protects its image
  hosts: localhost
  gather_facts: false
  tags: ["differs:triggers"]
  vars:
    spec: {replicas: 0, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: placeholder}]}}}
    built: {template: {spec: {containers: [{name: web, image: built}]}}}
    annotation: [{from: {kind: ImageStreamTag, name: "web:live"}, fieldPath: 'spec.template.spec.containers[?(@.name=="web")].image'}]
    manifests:
      - {apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: "{{ spec | combine({'selector': {'matchLabels': {'app': 'web'}}}) }}"}
      - {apiVersion: apps.openshift.io/v1, kind: DeploymentConfig, metadata: {name: web}, spec: "{{ spec }}"}
  tasks:
    - name: Deploy
      community.okd.k8s: {namespace: "{{ ns }}", definition: "{{ manifests }}"}
    - name: Set the triggers, and an image as their controller would
      kubernetes.core.k8s:
        namespace: "{{ ns }}"
        definition:
          - {apiVersion: apps/v1, kind: Deployment, metadata: {name: web, annotations: {image.openshift.io/triggers: "{{ annotation | to_json }}"}}, spec: "{{ built }}"}
          - apiVersion: apps.openshift.io/v1
            kind: DeploymentConfig
            metadata: {name: web}
            spec: "{{ built | combine({'triggers': [{'type': 'ImageChange', 'imageChangeParams': {'containerNames': ['web']}}]}) }}"
    - name: Deploy again
      community.okd.k8s: {namespace: "{{ ns }}", definition: "{{ manifests }}"}
      register: again
      failed_when: again is changed or 'placeholder' in again.result.results | map(attribute='result.spec') | list | to_json
