- name: A custom resource is scaled through its subresource, wherever it keeps its count
  hosts: localhost
  gather_facts: false
  tags: ["differs:scale-custom"]
  vars:
    group: "{{ ns }}.example.com"
  module_defaults:
    kubernetes.core.k8s_scale: {api_version: "{{ group }}/v1", kind: Herd, name: herd, namespace: "{{ ns }}"}
  tasks:
    - name: Scale it
      block:
        - name: Define the kind, and one that reports 2 replicas
          kubernetes.core.k8s:
            definition:
              - apiVersion: apiextensions.k8s.io/v1
                kind: CustomResourceDefinition
                metadata: {name: "herds.{{ group }}"}
                spec:
                  group: "{{ group }}"
                  scope: Namespaced
                  names: {kind: Herd, plural: herds}
                  versions:
                    - name: v1
                      served: true
                      storage: true
                      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
                      subresources: {scale: {specReplicasPath: .spec.size, statusReplicasPath: .status.size}}
              - {apiVersion: "{{ group }}/v1", kind: Herd, metadata: {name: herd, namespace: "{{ ns }}"}, spec: {size: 1}, status: {size: 2}}

        - name: The wait ends at the reported count, and a second run changes nothing
          kubernetes.core.k8s_scale: {replicas: 2}
          register: r
          failed_when: r is failed or r.changed != item or r.result.spec.size != 2
          loop: [true, false]

        - name: The wait fails at another
          kubernetes.core.k8s_scale: {replicas: 0, wait_timeout: 1}
          register: r
          failed_when: r is not changed or 'it reports 2 replicas, and asks for 0' not in r.msg | default('')
      always:
        - name: Remove the kind
          kubernetes.core.k8s: {state: absent, api_version: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, name: "herds.{{ group }}"}
