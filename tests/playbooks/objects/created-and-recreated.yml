# since: 1.27
- name: An object is created once, or anew when a field is immutable
  hosts: localhost
  gather_facts: false
  tags: ["differs:more-writes"]
  module_defaults:
    group/kubernetes.core.k8s: {namespace: "{{ ns }}"}
  vars:
    claim: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}
    pods: {metadata: {labels: {app: db}}, spec: {containers: [{name: main, image: none}]}}
  tasks:
    - name: Create in check mode, for real, and again with another value
      kubernetes.core.k8s: {state: created, kind: Secret, name: a, definition: {immutable: true, stringData: {word: "dummy-{{ item }}"}}}
      check_mode: "{{ item == 'check' }}"
      diff: true
      loop: [check, first, second]
      register: created
    - name: Create objects that hold data, beside one that exists
      kubernetes.core.k8s:
        state: created
        definition:
          - {kind: Secret, metadata: {name: a, labels: {touched: "yes"}}}
          - {kind: PersistentVolumeClaim, metadata: {name: a}, spec: "{{ claim }}"}
          - apiVersion: apps/v1
            kind: StatefulSet
            metadata: {name: a}
            spec: {replicas: 0, selector: {matchLabels: {app: db}}, template: "{{ pods }}", persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}}
      register: several
    - name: Create a volume and a definition
      kubernetes.core.k8s:
        definition: &shared
          - {kind: PersistentVolume, metadata: {name: "{{ ns }}"}, spec: {accessModes: [ReadOnlyMany], capacity: {storage: 1}, storageClassName: none, hostPath: {path: /a}}}
          - apiVersion: apiextensions.k8s.io/v1
            kind: CustomResourceDefinition
            metadata: {name: "keeps.{{ ns }}.test"}
            spec:
              group: "{{ ns }}.test"
              scope: Namespaced
              names: {kind: Keep, plural: keeps}
              versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
        wait: true
    - name: Ask for what must cost no object
      kubernetes.core.k8s: "{{ {'name': 'a', 'kind': 'Secret', 'recreate': true} | combine(item.args) }}"  # noqa: args[module]
      loop:
        - {args: {recreate: false, definition: {stringData: {word: x}}}, says: "data cannot be changed in place.*recreate: true"}
        - {args: {state: patched, definition: {stringData: {word: x}}}, says: "state: present"}
        - {args: {definition: {stringData: {"not a key": x}}}, says: live one was left as it is}
        - {args: {definition: {metadata: {uid: another}, stringData: {word: x}}}, says: "(?i)uid"}
        - {args: {definition: {metadata: {labels: {a: is immutable}}}}, says: ^Failed to patch}
        - {args: {kind: PersistentVolumeClaim, definition: {spec: {accessModes: [ReadWriteMany]}}}, says: does not delete a PersistentVolumeClaim}
        - {args: {kind: StatefulSet, definition: {apiVersion: apps/v1, spec: {serviceName: other}}}, says: claims would go with it}
        - {args: {kind: PersistentVolume, name: "{{ ns }}", definition: {spec: {hostPath: {path: /b}}}}, says: "does not delete a PersistentVolume,"}
        - args: {api_version: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, name: "keeps.{{ ns }}.test", definition: {spec: {scope: Cluster}}}
          says: does not delete a CustomResourceDefinition
      register: refused
      ignore_errors: true
    - name: Remove those two
      kubernetes.core.k8s: {definition: *shared, state: absent}
    - name: Recreate in check mode, for real, and again
      kubernetes.core.k8s: {recreate: true, kind: Secret, name: a, definition: {immutable: true, stringData: {word: dummy-new}}}
      check_mode: "{{ item == 'check' }}"
      diff: true
      loop: [check, first, second]
      register: recreated
    - name: Each did only what it had to
      ansible.builtin.assert:
        that:
          - created.results | map(attribute='changed') | list == [true, true, false]
          - created.results[2].result.data.word | b64decode == 'dummy-first'
          - several.result.results | map(attribute='changed') | list == [false, true, true]
          - several.result.results[0].result.metadata.labels is undefined
          - recreated.results | map(attribute='changed') | list == [true, true, false]
          - recreated.results | map(attribute='method') | list == ['recreate', 'recreate', 'update']
          - recreated.results[1].result.metadata.uid != created.results[1].result.metadata.uid
          - recreated.results[:2] | map(attribute='changes.0.action') | list == ['recreate', 'recreate']
          - recreated.results[1].result.data.word | b64decode == 'dummy-new'
          - "'word' in shown and 'dummy' not in shown and 'ZHVtbXk' not in shown"
      vars:
        shown: "{{ (created.results[:2] + recreated.results[:2]) | map(attribute='diff') | list | to_json }}"
    - name: Each refusal is named
      ansible.builtin.assert:
        quiet: true
        that: item is failed and item is not changed and item.msg is search(item.item.says)
      loop: "{{ refused.results }}"
      loop_control: {label: "{{ item.item.says }}"}
