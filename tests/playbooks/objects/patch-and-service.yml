# since: 1.27
- name: A Service by its short form, a JSON patch, and the cluster's description
  hosts: localhost
  gather_facts: false
  collections: [kubernetes.core]
  module_defaults:
    group/kubernetes.core.k8s: {impersonate_user: tester, impersonate_groups: ["system:masters"]}
    kubernetes.core.k8s_service: {namespace: "{{ ns }}", name: web}
    kubernetes.core.k8s_json_patch: {namespace: "{{ ns }}", kind: Service, name: web}
  tasks:
    - name: Create in check mode, then twice
      kubernetes.core.k8s_service:
        ports: [{port: 80}]
        selector: {app: web}
        definition: {metadata: {name: other, labels: {a: b}}, spec: {selector: {app: other, tier: front}, ports: [{port: 81}]}}
      check_mode: "{{ item == 'check' }}"
      loop: [check, first, second]
      register: made
    - name: Apply another port, twice
      k8s_service: {apply: true, ports: [{port: 80, targetPort: 8080}], selector: {app: web}}  # noqa: fqcn
      diff: true
      loop: [1, 2]
      register: applied
      tags: ["differs:diff-bookkeeping"]
    - name: Give another kind
      kubernetes.core.k8s_service: {definition: {kind: ConfigMap}}
      check_mode: true
      register: wrong
      failed_when: "'must be one Service' not in wrong.msg"
      tags: ["differs:messages"]
    - name: The options win over the definition
      ansible.builtin.assert:
        that:
          - made.results | map(attribute='changed') | list == [true, true, false]
          - made.results[1].result.metadata.name == 'web' and made.results[1].result.metadata.labels.a == 'b'
          - made.results[1].result.spec.selector == dict(app='web', tier='front')
          - made.results[1].result.spec.ports | map(attribute='port') | list == [80]
          - applied.results[0].diff.after.spec.ports[0].targetPort == 8080 and applied.results[1] is not changed
          - applied.results[1].diff == {}

    - name: Patch in check mode, then twice
      kubernetes.core.k8s_json_patch: {patch: [{op: add, path: /metadata/labels/c, value: d}], wait: true}
      check_mode: "{{ item == 'check' }}"
      loop: [check, first, second]
      register: patched
    - name: Patch with a diff and hidden fields
      k8s_json_patch: {patch: [{op: remove, path: /metadata/labels/a}], hidden_fields: [spec]}  # noqa: fqcn
      diff: true
      register: removed
      tags: ["differs:patch-hidden"]
    - name: Patch what is not there, and what does not hold
      kubernetes.core.k8s_json_patch: {name: "{{ item.name }}", patch: "{{ item.patch }}"}
      loop:
        - {name: nowhere, patch: []}
        - {name: web, patch: [{op: remove, path: /metadata/labels/c}, {op: test, path: /kind, value: Pod}]}
        - {name: web, patch: [{path: /kind}]}
      register: refused
      ignore_errors: true
    - name: Delete, twice
      kubernetes.core.k8s_service: {state: absent}
      loop: [1, 2]
      register: deleted
    - name: Each patch happened once, or not at all
      ansible.builtin.assert:
        that:
          - patched.results | map(attribute='changed') | list == [true, true, false]
          - patched.results[1].duration == 0 and patched.results[1].method is undefined
          - removed.diff.before == dict(metadata=dict(labels=dict(a='b'))) and removed.result.spec is undefined
          - refused.results[0].status == 404 and 'Failed to retrieve requested object' in refused.results[0].msg
          - refused.results[1].status == 422 and 'operation 2 (test /kind)' in refused.results[1].msg
          - "'operation 1 is malformed' in refused.results[2].msg"
          - deleted.results[0].result.metadata.labels == dict(c='d') and deleted.results[1] is not changed

    - name: Describe the cluster
      kubernetes.core.k8s_cluster_info:
      check_mode: true
      diff: true
      register: cluster
      tags: ["differs:cluster-info"]
    - name: Describe one that is not there
      k8s_cluster_info: {context: no-such-context}  # noqa: fqcn
      register: unknown
      failed_when: "'no-such-context' not in unknown.msg"
    - name: It has the keys that playbooks read
      ansible.builtin.assert:
        that:
          - cluster is not changed and cluster.connection.host is match('https://') and cluster.connection.verify_ssl
          - cluster.version.client is string and cluster.version.server.kubernetes.major == '1'
          - cluster.apis.v1.Pod == dict(name='pods', singular_name='pod', short_names=['po'], categories=['all'], namespaced=true, preferred=true)
          - cluster.apis['autoscaling/v1'].HorizontalPodAutoscaler.preferred is false
