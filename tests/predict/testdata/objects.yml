# Every assertion holds with --check and without. The namespace {{ ns }} exists, and {{ new }} does not.
- name: Tasks build on the objects of earlier ones
  hosts: localhost
  gather_facts: false
  vars:
    new: "{{ ns }}-new"
    web:
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: web, namespace: "{{ new }}", labels: {app: web}}
      spec:
        replicas: 0
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec: {containers: [{name: web, image: "registry.test/busybox:1"}, {name: side, image: "registry.test/busybox:1"}]}
  tasks:
    - name: One object is there already
      kubernetes.core.k8s: {kind: ConfigMap, name: live, namespace: "{{ ns }}", definition: {data: {a: "1"}}}
      check_mode: false
    - kubernetes.core.k8s: {kind: Namespace, name: "{{ new }}", wait: true}

    - name: A second write of the same object changes nothing
      kubernetes.core.k8s: {definition: "{{ web }}", apply: true, server_side_apply: "{{ item }}"}
      loop: [{field_manager: ci}, {field_manager: ci}]
      register: applied
    - name: Another manager meets a conflict
      kubernetes.core.k8s:
        definition: "{{ web | combine({'spec': {'replicas': 5}}, recursive=true) }}"
        apply: true
        server_side_apply: {field_manager: other}
      register: conflict
      ignore_errors: true
    - name: A strategic merge keeps the other container
      kubernetes.core.k8s:
        state: patched
        kind: Deployment
        name: web
        namespace: "{{ new }}"
        definition: {spec: {paused: true, template: {spec: {containers: [{name: side, image: "registry.test/busybox:2"}]}}}}
    - kubernetes.core.k8s_scale: {kind: Deployment, name: web, namespace: "{{ new }}", replicas: 2, wait: false}
    - name: The server's own rules apply in a new namespace
      kubernetes.core.k8s: {definition: "{{ web | combine(item, recursive=true) }}"}
      loop:
        - {metadata: {name: mismatch}, spec: {selector: {matchLabels: {app: other}}}}
        - {metadata: {name: mistyped}, spec: {replicas: many}}
        - {spec: {selector: {matchLabels: {app: x}}, template: {metadata: {labels: {app: x}}}}}
        - {metadata: {namespace: "{{ new }}-typo"}}
      register: invalid
      ignore_errors: true
    - name: A Service keeps its address
      kubernetes.core.k8s: {kind: Service, name: web, namespace: "{{ new }}", apply: true, definition: {spec: {ports: [{port: "{{ item }}"}]}}}
      loop: [80, 81, 81]
      register: service
    - name: A new namespace has its ServiceAccount
      kubernetes.core.k8s_info: {kind: ServiceAccount, name: default, namespace: "{{ new }}", wait: true}
      register: account
    - kubernetes.core.k8s_info: {kind: Deployment, namespace: "{{ new }}", label_selectors: [app=web]}
      register: found
    - ansible.builtin.assert:
        that:
          - applied.results | map(attribute='changed') | list == [true, false]
          - conflict is failed and 'conflict with "ci"' in conflict.msg
          - invalid.results | select('failed') | list | length == 4
          - "'does not match template' in invalid.results[0].msg and 'immutable' in invalid.results[2].msg"
          - service.results | map(attribute='changed') | list == [true, true, false]
          - service.results | map(attribute='result.spec.clusterIP') | unique | list | length == 1
          - account.resources | length == 1
          - found.resources | length == 1 and found.resources[0].spec.replicas == 2
          - found.resources[0].spec.strategy.type == 'RollingUpdate'
          - found.resources[0].spec.template.spec.containers | map(attribute='image') | map('last') | sort == ['1', '2']

    - name: Changes to a live object add up
      kubernetes.core.k8s: {kind: ConfigMap, name: live, namespace: "{{ ns }}", definition: {data: "{{ item }}"}}
      loop: [{b: "2"}, {c: "3"}, {b: "2"}]
      register: merged
    - kubernetes.core.k8s_json_patch: {kind: ConfigMap, name: live, namespace: "{{ ns }}", patch: [{op: remove, path: /data/b}]}
    - ansible.builtin.assert:
        that:
          - merged.results | map(attribute='changed') | list == [true, true, false]
          - "lookup('kubernetes.core.k8s', kind='ConfigMap', namespace=ns, resource_name='live').data == {'a': '1', 'c': '3'}"
    - name: With check_mode off, a lookup sees the real cluster
      ansible.builtin.assert:
        that: ('c' in lookup('kubernetes.core.k8s', kind='ConfigMap', namespace=ns, resource_name='live').data) != ansible_check_mode
      check_mode: false
    - name: A task that only previews predicts nothing
      check_mode: true
      block:
        - kubernetes.core.k8s: {kind: ConfigMap, name: previewed, namespace: "{{ ns }}"}
    - kubernetes.core.k8s: {kind: ConfigMap, name: live, namespace: "{{ ns }}", state: absent, wait: true}
      loop: [1, 2]
      register: removed
    - kubernetes.core.k8s_info: {kind: ConfigMap, namespace: "{{ ns }}", field_selectors: [metadata.name!=kube-root-ca.crt]}
      register: left

    - name: A Pod uses what earlier tasks have created
      kubernetes.core.k8s: {namespace: "{{ ns }}", definition: "{{ item }}"}
      loop:
        - {kind: ServiceAccount, metadata: {name: runner}}
        - kind: Pod
          metadata: {name: runner}
          spec: {serviceAccountName: runner, nodeSelector: {nowhere: "true"}, containers: [{name: a, image: "registry.test/busybox:1"}]}
    - name: A set prunes what its earlier run has applied
      kubernetes.core.k8s:
        namespace: "{{ new }}"
        definition: [{kind: ConfigMap, metadata: {name: kept}}, {kind: ConfigMap, metadata: {name: dropped}}]
        prune: {set: site}
    - kubernetes.core.k8s: {namespace: "{{ new }}", definition: [{kind: ConfigMap, metadata: {name: kept}}], prune: {set: site}}
      register: second
    - kubernetes.core.k8s: {kind: Namespace, name: "{{ new }}", state: absent}
    - ansible.builtin.assert:
        that:
          - removed.results | map(attribute='changed') | list == [true, false]
          - left.resources == []
          - second.pruned | map(attribute='name') | list == ['dropped']
