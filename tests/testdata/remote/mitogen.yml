# Only root has a kubeconfig.
- hosts: all
  gather_facts: false
  become: true
  module_defaults:
    group/kubernetes.core.k8s: {namespace: "{{ ns }}"}
  tasks:
    - name: Create, and rerun
      kubernetes.core.k8s:
        wait: true
        definition:
          kind: Pod
          metadata: {name: web}
          spec:
            terminationGracePeriodSeconds: 0
            containers: [{name: main, image: "registry.test/busybox:1", readinessProbe: {tcpSocket: {port: 80}, periodSeconds: 1}}]
      loop: [1, 2]
      register: applied
    - kubernetes.core.k8s: {kind: ConfigMap, name: background}
      async: 60
      poll: 1
      register: polled
    - kubernetes.core.k8s_info: {kind: ConfigMap, name: background}
      environment: {K8S_AUTH_CONTEXT: from-the-environment}
      register: with_environment
      ignore_errors: true
    - kubernetes.core.k8s_info: {kind: ConfigMap, name: background}
      become: false
      register: unprivileged
      ignore_errors: true
    - kubeplay.core.k8s_port_forward: {pod: web, port: 80}
      register: forward
    - ansible.builtin.uri: {url: "http://127.0.0.1:{{ forward.local_port }}", return_content: true}
      register: page
    - ansible.builtin.assert:
        that:
          - applied.results | map(attribute='changed') | list == [true, false]
          - polled is changed and polled.result.metadata.name == 'background'
          - "'from-the-environment' in with_environment.msg"
          - "'/run/homes/deploy/.kube/config' in unprivileged.msg"
          - page.content | trim == 'ok'
