# since: 1.24
- name: A custom kind is an ordinary object whatever its name, and is validated by its CRD
  hosts: localhost
  gather_facts: false
  module_defaults:
    kubernetes.core.k8s: {namespace: "{{ ns }}"}
  vars:
    group: "{{ ns }}.example.com"
    crd:
      apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      metadata: {name: "allowlists.{{ group }}"}
      spec:
        group: "{{ group }}"
        scope: Namespaced
        names: {kind: AllowList, plural: allowlists}
        versions:
          - name: v1
            served: true
            storage: true
            schema:
              openAPIV3Schema:
                type: object
                properties:
                  spec: {type: object, properties: {items: {type: array, items: {type: integer}}}}
    allowed: {apiVersion: "{{ group }}/v1", kind: AllowList, metadata: {name: web}, spec: {items: [80]}}
  tasks:
    - name: Use the kind
      block:
        - name: Create it and an object
          tags: ["differs:prerequisites"]
          kubernetes.core.k8s: {definition: ["{{ crd }}", "{{ allowed }}"]}
          register: created
          failed_when: created is failed or created.result.results[1].result.spec['items'] != [80]

        - name: A wrong type is found once the cluster publishes the schema
          tags: ["differs:validate"]
          kubernetes.core.k8s:
            definition: "{{ allowed | combine({'spec': {'items': ['http']}}) }}"
            validate: {fail_on_error: true}
          register: wrong
          until: &found "\"spec.items[0] is not of type 'integer'\" in wrong.msg | default('')"
          retries: 30
          delay: 1
          ignore_errors: true

        - name: It failed the task
          ansible.builtin.assert:
            that: [wrong is failed, *found]
      always:
        - name: Remove the kind
          kubernetes.core.k8s: {definition: "{{ crd }}", state: absent}
