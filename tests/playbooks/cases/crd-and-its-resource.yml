- name: A CRD and its resource must apply in one task
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Choose a namespace
      ansible.builtin.set_fact:
        ns: "case-14-{{ 999999 | random }}"

    - name: Trial
      block:
        - name: Create the namespace
          kubernetes.core.k8s: {kind: Namespace, name: "{{ ns }}"}

        - name: Apply a new CRD and one of its resources
          tags: ["differs:prerequisites"]
          kubernetes.core.k8s:
            definition:
              - apiVersion: apiextensions.k8s.io/v1
                kind: CustomResourceDefinition
                metadata: {name: "widgets.{{ item }}.{{ ns }}.test"}
                spec:
                  group: "{{ item }}.{{ ns }}.test"
                  scope: Namespaced
                  names: {kind: Widget, plural: widgets}
                  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
              - {apiVersion: "{{ item }}.{{ ns }}.test/v1", kind: Widget, metadata: {name: one, namespace: "{{ ns }}"}}
          loop: [a, b, c]
          register: applied
          ignore_errors: true

        - name: It worked every time
          ansible.builtin.assert:
            that: applied is succeeded
      always:
        - name: Remove the CRDs
          kubernetes.core.k8s:
            state: absent
            api_version: apiextensions.k8s.io/v1
            kind: CustomResourceDefinition
            name: "widgets.{{ item }}.{{ ns }}.test"
          loop: [a, b, c]

        - name: Remove the namespace
          kubernetes.core.k8s: {kind: Namespace, name: "{{ ns }}", state: absent}
