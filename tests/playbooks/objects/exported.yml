# uncompared
- name: A manifest that was exported from a server is restored
  hosts: localhost
  gather_facts: false
  module_defaults:
    kubernetes.core.k8s: {namespace: "{{ ns }}"}
  vars:
    identity:
      creationTimestamp: "2024-05-01T10:00:00Z"
      generation: 7
      resourceVersion: "17"
      uid: 0a0a0a0a-0a0a-0a0a-0a0a-0a0a0a0a0a0a
      managedFields: [{manager: kubectl-create, operation: Update, apiVersion: v1, fieldsType: FieldsV1, fieldsV1: {"f:data": {}}}]
    settings: {apiVersion: v1, kind: ConfigMap, metadata: "{{ identity }}", data: {mode: fast}}
    web:
      apiVersion: apps/v1
      kind: Deployment
      metadata: "{{ identity | combine({'annotations': {'deployment.kubernetes.io/revision': '7'}}) }}"
      spec: {replicas: 0, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: "web:1"}]}}}
      status: {observedGeneration: 7}
    ways:
      - {name: merged}
      - {name: forced, force: true}
      - {name: applied, apply: true}
      - {name: served, apply: true, server_side_apply: {field_manager: tests}}
      - {name: pruned, prune: {set: restored}}
  tasks:
    - name: Restore in each way, in check mode and for real, twice
      kubernetes.core.k8s:
        name: "{{ item.0.name }}"
        definition: ["{{ settings }}", "{{ web }}"]
        force: "{{ item.0.force | default(false) }}"
        apply: "{{ item.0.apply | default(false) }}"
        server_side_apply: "{{ item.0.server_side_apply | default(omit) }}"
        prune: "{{ item.0.prune | default(omit) }}"
      check_mode: "{{ item.1 == 'check' }}"
      diff: true
      loop: "{{ ways | product(['check', 'real', 'check', 'real']) | list }}"
      register: runs
    - name: A precondition on the live object still holds
      vars:
        live: "{{ runs.results[3].result.results[0].result.metadata }}"
      kubernetes.core.k8s: {kind: ConfigMap, name: merged, definition: {metadata: "{{ item.metadata }}", data: {mode: "{{ item.mode }}"}}}
      loop:
        - {metadata: "{{ identity }}", mode: slow, says: remove its metadata.uid and metadata.resourceVersion}
        - {metadata: {uid: "{{ identity.uid }}"}, mode: fast, says: Failed to patch}
        - {metadata: {resourceVersion: "17"}, mode: slow, says: has been modified}
        - {metadata: {resourceVersion: "17", uid: "{{ live.uid }}"}, mode: fast, says: has been modified}
        - {metadata: {resourceVersion: "{{ live.resourceVersion }}", uid: "{{ live.uid }}"}, mode: slow}
      register: conditional
      failed_when: conditional is changed == (item.says is defined) or item.says | default('') not in conditional.msg | default('')
    - name: One whose owners are all gone is rejected, since the garbage collector would delete it
      vars:
        owner: {apiVersion: v1, kind: ConfigMap, name: merged, uid: "{{ runs.results[3].result.results[0].result.metadata.uid }}"}
        replaced: "{{ owner | combine({'uid': identity.uid}) }}"
        deleted: "{{ replaced | combine({'name': 'deleted'}) }}"
      kubernetes.core.k8s: {kind: ConfigMap, name: owned, definition: {metadata: "{{ identity | combine({'ownerReferences': item.owners}) }}"}}
      loop:
        - {owners: ["{{ deleted }}"], says: Remove its metadata.ownerReferences}
        - {owners: ["{{ replaced }}"], says: Remove its metadata.ownerReferences}
        - {owners: ["{{ deleted }}", "{{ owner }}"]}
      register: owned
      failed_when: owned is changed == (item.says is defined) or item.says | default('') not in owned.msg | default('')
    - name: Each was created once
      ansible.builtin.assert:
        that:
          - runs.results | map(attribute='changes') | map('length') | list == [2, 2, 0, 0] * 5
          - identity.uid not in runs.results | map(attribute='result') | list | to_json
