# since: 1.23
- name: What the server rewrites or defaults is no change, in any mode
  hosts: localhost
  gather_facts: false
  vars:
    modes:
      merge: {}
      replace: {force: true}
      apply: {apply: true}
      server: {apply: true, server_side_apply: {field_manager: tests}}
    dns_ports: [{name: tcp, port: 53, protocol: TCP}, {name: udp, port: 53, protocol: UDP}]
    objects:
      - {kind: Secret, metadata: {name: "{{ item.0 }}", annotations: {}}, stringData: {password: dummy}}
      - {kind: Service, metadata: {name: "{{ item.0 }}"}, spec: {ports: "{{ dns_ports }}"}}
      - apiVersion: networking.k8s.io/v1
        kind: NetworkPolicy
        metadata: {name: "{{ item.0 }}"}
        spec: {podSelector: {}, egress: [{}]}
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: "{{ item.0 }}"}
        spec:
          replicas: 0
          selector: {matchLabels: {app: "{{ item.0 }}"}}
          template:
            metadata: {labels: {app: "{{ item.0 }}"}}
            spec:
              containers:
                - name: main
                  image: registry.test/busybox:1
                  ports: [{containerPort: 53}, {containerPort: 53, protocol: UDP}]
                  resources: {requests: {cpu: 0.5, memory: 1024Mi}}
  tasks:
    - name: Write in each mode, then again, then in check mode
      kubernetes.core.k8s:
        namespace: "{{ ns }}"
        definition: "{{ objects }}"
        force: "{{ modes[item.0].force | default(omit) }}"
        apply: "{{ modes[item.0].apply | default(omit) }}"
        server_side_apply: "{{ modes[item.0].server_side_apply | default(omit) }}"
        wait: true
        wait_sleep: 1
      check_mode: "{{ item.1 == 'check' }}"
      loop: "{{ modes | list | product(['first', 'second', 'check']) | list }}"
      register: runs
      tags: ["differs:unchanged"]

    - name: Only the first run changes anything, and both ports stay
      vars:
        results: "{{ run.result.results }}"
      ansible.builtin.assert:
        quiet: true
        that:
          - results | map(attribute='changed') | unique | list == [run.item.1 == 'first']
          - results[1].result.spec.ports | map(attribute='protocol') | list == ['TCP', 'UDP']
          - results[3].result.spec.template.spec.containers[0].ports | map(attribute='protocol') | list == ['TCP', 'UDP']
      loop: "{{ runs.results }}"
      loop_control: {loop_var: run, label: "{{ run.item }}"}

    - name: Move only the UDP port's target
      kubernetes.core.k8s:
        namespace: "{{ ns }}"
        definition: {kind: Service, metadata: {name: merge}, spec: {ports: [{port: 53, protocol: UDP, targetPort: 5353}]}}
      register: moved
      tags: ["differs:ports"]
    - name: Apply without the TCP port
      kubernetes.core.k8s:
        namespace: "{{ ns }}"
        apply: true
        definition: {kind: Service, metadata: {name: apply}, spec: {ports: "{{ dns_ports[1:] }}"}}
      register: dropped
      tags: ["differs:ports"]
    - name: Each touched only the port that it meant
      ansible.builtin.assert:
        that:
          - moved.result.spec.ports | items2dict(key_name='protocol', value_name='targetPort') == dict(TCP=53, UDP=5353)
          - dropped.result.spec.ports | map(attribute='name') | list == ['udp']
