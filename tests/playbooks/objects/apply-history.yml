# uncompared
# since: 1.22
- name: An apply removes what its definition lacks, whatever came before
  hosts: localhost
  gather_facts: false
  module_defaults:
    group/kubernetes.core.k8s: {namespace: "{{ ns }}"}
  vars:
    deployment:
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: "{{ workload }}"}
      spec:
        replicas: 0
        selector: {matchLabels: {app: "{{ workload }}"}}
        template:
          metadata: {labels: {app: "{{ workload }}"}}
          spec:
            containers: ["{{ {'name': 'web', 'image': 'registry.test/busybox:1'} | combine(container) }}"]
    first: {env: [{name: V, value: "1"}, {name: OLD, value: "yes"}], readinessProbe: {tcpSocket: {port: 80}}}
    second: {env: [{name: V, value: "2"}]}
    third: {env: [{name: V, value: "3"}]}
    methods: {client: {}, server: {server_side_apply: {field_manager: deployer}}}
  tasks:
    - name: Apply a variable twice, then once, and again
      kubernetes.core.k8s: {definition: "{{ deployment }}", apply: true}
      vars:
        workload: twice
        container: {env: "{{ item }}"}
      loop:
        - [{name: A, value: "1"}, {name: B, value: "1"}, {name: A, value: "2"}]
        - [{name: A, value: "1"}, {name: B, value: "1"}]
        - [{name: A, value: "1"}, {name: B, value: "1"}]
      register: r
      failed_when: r is failed or r.result.spec.template.spec.containers[0].env != item

    - name: Apply two objects on the client
      kubernetes.core.k8s:
        apply: true
        definition: ["{{ deployment }}", {kind: ConfigMap, metadata: {name: moved}, data: {mode: fast, retired: "yes"}}]
      vars: {workload: moved, container: "{{ first }}"}
    - name: Add to one in another task
      kubernetes.core.k8s: {kind: ConfigMap, name: moved, definition: {metadata: {labels: {by: other}}, data: {added: "yes"}}}
    - name: A second manager's partial definitions remove nothing
      kubernetes.core.k8s:
        apply: true
        server_side_apply: {field_manager: partial}
        definition:
          - {kind: ConfigMap, metadata: {name: moved}, data: {partial: "yes", mode: fast}}
          - {apiVersion: apps/v1, kind: Deployment, metadata: {name: moved}, spec: {replicas: 0}}
      register: r
      failed_when: r is failed or 'retired' not in r.result.results[0].result.data
    - name: Move to the server with fewer fields, in check mode and then twice
      kubernetes.core.k8s:
        apply: true
        server_side_apply: {field_manager: deployer}
        definition: ["{{ deployment }}", {kind: ConfigMap, metadata: {name: moved}, data: {mode: fast}}]
      vars: {workload: moved, container: {env: [{name: V, value: "1"}]}}
      check_mode: "{{ item == 'check' }}"
      diff: true
      loop: [check, first, second]
      register: moved
    - name: The dropped fields went, and the other tasks' stayed
      vars:
        web: "{{ moved.results[1].result.results[0].result.spec.template.spec.containers[0] }}"
        settings: "{{ moved.results[1].result.results[1].result }}"
      ansible.builtin.assert:
        that:
          - moved.results | map(attribute='changed') | list == [true, true, false]
          - moved.results[0].diff == moved.results[1].diff
          - web.env == first.env[:1] and 'readinessProbe' not in web
          - "settings.data == {'mode': 'fast', 'added': 'yes', 'partial': 'yes'} and settings.metadata.labels == {'by': 'other'}"

    - name: Apply two more on the client
      kubernetes.core.k8s: {kind: Secret, name: "{{ item }}", apply: true, definition: {type: Opaque, stringData: {a: "1", b: "1"}}}
      loop: [changed, shared]
    - name: Each server-side apply leaves these keys
      kubernetes.core.k8s:
        kind: Secret
        name: "{{ item.name }}"
        apply: true
        server_side_apply: {field_manager: deployer}
        definition: {type: Opaque, stringData: "{{ item.data }}"}
      register: r
      failed_when: r is failed or r.result.data | list != item.left
      loop:
        - {name: changed, data: {a: "2", b: "2"}, left: [a, b]}
        - {name: changed, data: {a: "2"}, left: [a]}
        - {name: shared, data: {a: "1", c: "1"}, left: [a, b, c]}
        - {name: shared, data: {c: "1"}, left: [b, c]}

    - name: Release twice with each method
      kubernetes.core.k8s: "{{ {'definition': deployment, 'apply': true, 'wait': true} | combine(methods[item.0]) }}"
      vars: {workload: "{{ item.0 }}", container: "{{ item.1 }}"}
      loop: "{{ methods | product([first, second]) | list }}"
    - name: Roll back
      kubernetes.core.k8s_rollback: {kind: Deployment, name: "{{ item }}"}
      loop: "{{ methods | list }}"
    - name: The next release has only what it defines
      kubernetes.core.k8s: "{{ {'definition': deployment, 'apply': true} | combine(methods[item]) }}"
      vars:
        workload: "{{ item }}"
        container: "{{ third }}"
        web: "{{ r.result.spec.template.spec.containers[0] }}"
      loop: "{{ methods | list }}"
      register: r
      failed_when: r is failed or web.env != third.env or 'readinessProbe' in web
