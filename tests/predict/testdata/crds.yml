# Every assertion holds with --check and without.
- name: Tasks build on the CRDs of earlier ones
  hosts: localhost
  gather_facts: false
  vars:
    group: "{{ ns }}.test"
    fields: {keep: {type: integer}, mode: {type: string, default: full}}
    crd:
      apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      metadata: {name: "backups.{{ group }}"}
      spec:
        group: "{{ group }}"
        scope: Namespaced
        names: {kind: Backup, plural: backups}
        versions:
          - name: v1
            served: true
            storage: true
            subresources: {status: {}, scale: {specReplicasPath: .spec.keep, statusReplicasPath: .status.kept}}
            schema:
              openAPIV3Schema:
                type: object
                properties:
                  spec: {type: object, properties: "{{ fields }}", x-kubernetes-validations: [{rule: self.keep < 100}]}
                  status: {type: object, properties: {kept: {type: integer}}}
    backup: {apiVersion: "{{ group }}/v1", kind: Backup, metadata: {name: nightly, namespace: "{{ ns }}"}}
  tasks:
    - kubernetes.core.k8s: {definition: ["{{ crd }}", "{{ backup | combine({'spec': {'keep': 7}}) }}"]}
    - kubernetes.core.k8s_info:
        kind: CustomResourceDefinition
        name: "backups.{{ group }}"
        wait: true
        wait_condition: {type: Established}
    - kubernetes.core.k8s: {definition: "{{ backup | combine({'spec': item}) }}"}
      loop: [{keep: 7}, {keep: 8}, {keep: seven}, {keep: 100}]
      register: written
      ignore_errors: true
    - kubernetes.core.k8s_scale: {api_version: "{{ group }}/v1", kind: Backup, name: nightly, namespace: "{{ ns }}", replicas: 9, wait: false}
    - name: The schema holds for subresources too
      kubernetes.core.k8s: {definition: "{{ backup | combine(item.fields) }}", subresource: "{{ item.subresource }}"}
      loop: [{subresource: status, fields: {status: {kept: many}}}, {subresource: scale, fields: {spec: {replicas: 100}}}]
      register: parts
      ignore_errors: true
    - kubernetes.core.k8s_info: {api_version: "{{ group }}/v1", kind: Backup}
      register: found
    - ansible.builtin.assert:
        that:
          - written.results | map(attribute='changed') | list == [false, true, false, false]
          - written.results | map(attribute='failed') | list == [false, false, true, true]
          - "'must be of type integer' in written.results[2].msg and 'self.keep < 100' in written.results[3].msg"
          - "'must be of type integer' in parts.results[0].msg and 'self.keep < 100' in parts.results[1].msg"
          - "found.resources | map(attribute='spec') | list == [{'keep': 9, 'mode': 'full'}]"

    - name: A field that the CRD has gained is kept
      kubernetes.core.k8s: {definition: "{{ crd }}"}
      vars:
        fields: {keep: {type: integer}, mode: {type: string, default: full}, zone: {type: string}}
    - kubernetes.core.k8s: {definition: "{{ backup | combine({'spec': {'zone': 'a'}}) }}", apply: true, server_side_apply: {field_manager: ci}}
      register: zoned
      # The server takes a moment to load a new schema.
      until: zoned is succeeded
      retries: 20
      delay: 1
    - kubernetes.core.k8s: {definition: "{{ crd }}", state: absent, wait: true}
    - kubernetes.core.k8s_info: {api_version: "{{ group }}/v1", kind: Backup}
      register: gone
      until: gone is succeeded
      retries: 20
      delay: 1
    - ansible.builtin.assert:
        that:
          - "zoned.result.spec == {'keep': 9, 'mode': 'full', 'zone': 'a'}"
          - gone.resources == []
