# The server has no controllers.
- hosts: localhost
  gather_facts: false
  tasks:
    - kubernetes.core.k8s_cluster_info:
      register: cluster
      failed_when: cluster.version.server.kubernetes.gitVersion is not search(version)
    - kubernetes.core.k8s:
        definition:
          - {kind: Namespace, metadata: {name: "{{ ns }}"}}
          - {kind: ServiceAccount, metadata: {name: default, namespace: "{{ ns }}"}, automountServiceAccountToken: false}
          - {kind: Node, metadata: {name: old}}
          - {kind: Pod, metadata: {name: web, namespace: "{{ ns }}"}, spec: {nodeName: old, containers: [{name: main, image: web}]}}
          - apiVersion: apiregistration.k8s.io/v1
            kind: APIService
            metadata: {name: v1.broken.example.test}
            spec: {group: broken.example.test, version: v1, groupPriorityMinimum: 100, versionPriority: 100,
                   insecureSkipTLSVerify: true, service: {name: none, namespace: "{{ ns }}"}}
    - kubernetes.core.k8s_drain: {name: old, delete_options: {force: true, terminate_grace_period: 0}}
      register: drained
    - kubernetes.core.k8s: {kind: ConfigMap, name: applied, namespace: "{{ ns }}", apply: true, server_side_apply: {field_manager: test}, definition: {data: {a: b}}}
      loop: [first, again]
      register: applied
    - kubernetes.core.helm: {name: app, namespace: "{{ ns }}", chart_ref: "{{ playbook_dir }}/../playbooks/helm/files/app"}
      loop: [first, again]
      register: released
    - kubernetes.core.k8s:
        kind: Pod
        name: validated
        namespace: "{{ ns }}"
        validate: {fail_on_error: true}
        definition: {spec: {containers: [{name: main, image: web, colour: red, resources: {limits: {cpu: 1, memory: 1Gi}}}]}}
      register: validated
      ignore_errors: true
    - ansible.builtin.assert:
        that:
          - validated is failed and validated.msg.splitlines() | length == 1 and 'colour is an unknown property' in validated.msg
          - "'1 Pod(s) deleted' in drained.result"
          - (applied.results + released.results) | map(attribute='changed') | list == [true, false, true, false]
