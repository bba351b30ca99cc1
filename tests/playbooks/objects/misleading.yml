- name: A failure names its real cause, and a delete is absent only when it is
  hosts: localhost
  gather_facts: false
  module_defaults:
    group/kubernetes.core.k8s: {namespace: "{{ ns }}"}
  vars:
    policy: {kind: NetworkPolicy, apiVersion: networking.k8s.io/v1, metadata: {name: kept}, spec: {podSelector: {}}}
  tasks:
    - name: Make some objects
      kubernetes.core.k8s:
        definition:
          - "{{ policy }}"
          - {kind: Service, metadata: {name: web}, spec: {ports: [{port: 80}]}}
          - {kind: ConfigMapList, apiVersion: v1}
    - name: Make each mistake
      tags: ["differs:unserved-version"]
      kubernetes.core.k8s: "{{ item }}"
      loop:
        - {state: absent, kind: NetworkPolicy, api_version: networking.k8s.io/v1beta1, name: kept}
        - {state: absent, kind: NetworkPolicy, api_version: extensions/v1beta1, name: kept}
        - {kind: Service, name: web, definition: {spec: {publishNotReadyAddresses: "yes"}}}
        - {kind: TokenRequest, api_version: authentication.k8s.io/v1, name: robot}
        - {kind: CronJob, api_version: batch/v2, name: nightly}
      register: mistakes
      ignore_errors: true
    - name: Delete by a kind that is truly gone
      kubernetes.core.k8s: {state: absent, kind: Gone, api_version: example.test/v1, name: kept}
      tags: ["differs:unserved-version"]
      register: gone
    - name: Check the results
      ansible.builtin.assert:
        that:
          - mistakes.results | map(attribute='failed') | unique | list == [true]
          - "'networking.k8s.io/v1' in said[0] | replace('v1beta1', '') and 'networking.k8s.io/v1' in said[1]"
          - "'spec.publishNotReadyAddresses' in said[2]"
          - "'k8s_token' in said[3] and 'version of Kubernetes' in said[4]"
          - said | select('search', 'CRD|CustomResourceDefinition') | list == []
          - gone is not changed
      vars:
        said: "{{ mistakes.results | map(attribute='msg') | zip(mistakes.results | map(attribute='hint', default='')) | map('join', ' ') | list }}"
