- name: YAML means what it does in a playbook
  hosts: localhost
  gather_facts: false
  module_defaults:
    kubernetes.core.k8s: {namespace: "{{ ns }}"}
  tasks:
    - name: Scalars, anchors and empty documents, twice
      kubernetes.core.k8s: {src: scalars.yml}
      loop: [1, 2]
      register: scalars

    - name: They were read as YAML 1.1
      ansible.builtin.assert:
        that:
          - scalars.results | map(attribute='changed') | list == [true, false]
          - "config.data == {'a': 'y', 'n': 'n', 'commit': '123e4'}"
          - config.immutable is true
          - "config.metadata.annotations == {'app': 'web', 'tier': 'back'}"
          - spec.minReadySeconds == 10
          - spec.template.spec.terminationGracePeriodSeconds == 9007199254740993
          - spec.template.spec.volumes[0].configMap.defaultMode == 420
      vars:
        config: "{{ scalars.results[0].result.results[0].result }}"
        spec: "{{ scalars.results[0].result.results[1].result.spec }}"
