# needs: pods
# uncompared
- name: A Service leads where its EndpointSlices do
  hosts: localhost
  gather_facts: false
  module_defaults:
    group/kubernetes.core.k8s: {namespace: "{{ ns }}"}
  vars:
    sealed: "{{ started.resources[0] }}"
    address: "{{ sealed.status.podIP }}"
    reference: {kind: Pod, name: sealed}
    endpoints:
      by-name: {addresses: ["{{ address }}"], targetRef: "{{ reference }}"}
      by-address: {addresses: ["{{ address }}"]}
      stale: {addresses: ["{{ address }}"], targetRef: "{{ reference | combine({'uid': 'of-its-predecessor'}) }}"}
      outside: {addresses: [192.0.2.1]}
  tasks:
    - name: Start a pod that is never ready, and a role that may not read EndpointSlices
      kubernetes.core.k8s:
        definition:
          - kind: Pod
            metadata: {name: sealed, labels: {app: sealed}}
            spec:
              terminationGracePeriodSeconds: 0
              containers:
                - name: main
                  image: registry.test/busybox:1
                  startupProbe: {tcpSocket: {port: 8080}, periodSeconds: 1, failureThreshold: 120}
                  readinessProbe: {exec: {command: ["false"]}}
          - {kind: Service, metadata: {name: early}, spec: {clusterIP: None, selector: {app: sealed}, publishNotReadyAddresses: true, ports: [{port: 80}]}}
          - {kind: Service, metadata: {name: strict}, spec: {clusterIP: None, selector: {app: sealed}, ports: [{port: 80}]}}
          - {kind: Service, metadata: {name: alias}, spec: {type: ExternalName, externalName: db.test}}
          - {kind: Role, metadata: {name: old}, rules: [{apiGroups: [""], resources: [pods, services, pods/portforward], verbs: [get, list, create]}]}
          - {kind: RoleBinding, metadata: {name: old}, roleRef: {kind: Role, name: old}, subjects: [{kind: User, name: old}]}
    - name: Wait until it listens
      kubernetes.core.k8s_info: {kind: Pod, name: sealed}
      register: started
      until: started.resources[0].status.containerStatuses[0].started | default(false)
      retries: 120
      delay: 1
    - name: Write Services with no selector, whose port has another number in the pod
      kubernetes.core.k8s:
        definition:
          - {kind: Service, metadata: {name: "{{ item.key }}"}, spec: {clusterIP: None, ports: [{name: web, port: 81}]}}
          - apiVersion: discovery.k8s.io/v1
            kind: EndpointSlice
            metadata: {name: "{{ item.key }}", labels: {kubernetes.io/service-name: "{{ item.key }}"}}
            addressType: IPv4
            ports: [{name: other, port: 82}, {name: web, port: 8080}]
            endpoints: ["{{ item.value }}"]
      loop: "{{ endpoints | dict2items }}"
    - name: Each of these reaches the pod
      kubeplay.core.k8s_uri: "{{ item }}"
      loop: [{service: early}, {service: early, impersonate_user: old}, {service: by-name}, {service: by-address}]
      register: reached
      failed_when: reached.status != 200 or reached.pod != 'sealed'
    - name: Each of these fails
      kubeplay.core.k8s_uri: "{{ item.options }}"
      loop:
        - {options: {service: strict, wait_timeout: 0}, says: Timed out waiting for a ready pod}
        - {options: {service: stale, wait_timeout: 1}, says: "gone, replaced"}
        - {options: {service: outside}, says: "192.0.2.1, which is no pod"}
        - {options: {service: alias}, says: another name for db.test}
        - {options: {service: by-name, impersonate_user: old}, says: EndpointSlices cannot be listed}
      register: refused
      failed_when: item.says not in refused.msg

    - name: Open a port
      kubeplay.core.k8s_port_forward: {service: by-name}
      register: opened
    - name: Fail over to a pod of another namespace
      block:
        - name: Start it
          kubernetes.core.k8s:
            namespace: "{{ ns }}-standby"
            wait: true
            definition:
              - {kind: Namespace, metadata: {name: "{{ ns }}-standby"}}
              - kind: Pod
                metadata: {name: standby}
                spec:
                  terminationGracePeriodSeconds: 0
                  containers:
                    - name: main
                      image: registry.test/busybox:1
                      command: [sh, -c, "echo standby >/www/index.html; exec httpd -f -p 90 -h /www"]
                      readinessProbe: {tcpSocket: {port: 90}, periodSeconds: 1}
          register: standby
        - name: Publish it in a second slice, and delete the first pod
          kubernetes.core.k8s: "{{ item }}"
          loop:
            - definition:
                apiVersion: discovery.k8s.io/v1
                kind: EndpointSlice
                metadata: {name: second, labels: {kubernetes.io/service-name: by-name}}
                addressType: IPv4
                ports: [{name: web, port: 90}]
                endpoints:
                  - addresses: ["{{ standby.result.results[1].result.status.podIP }}"]
                    targetRef: {kind: Pod, name: standby, namespace: "{{ ns }}-standby"}
            - {kind: Pod, name: sealed, state: absent}
        - name: The same port leads there
          ansible.builtin.uri: {url: "http://127.0.0.1:{{ opened.local_port }}/", use_proxy: false, return_content: true}
          register: after
          failed_when: after.content | trim != 'standby'
      always:
        - name: Remove that namespace
          kubernetes.core.k8s: {kind: Namespace, name: "{{ ns }}-standby", state: absent}
