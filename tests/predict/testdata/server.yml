# Every assertion holds with --check and without. The namespace {{ ns }} exists, and {{ new }} does not.
- name: A preview does what the server and its controllers would
  hosts: localhost
  gather_facts: false
  vars:
    new: "{{ ns }}-new"
    pod: {restartPolicy: Never, nodeSelector: {nowhere: "true"}}
  module_defaults:
    kubernetes.core.k8s: {namespace: "{{ new }}"}
  tasks:
    - kubernetes.core.k8s:
        namespace: "{{ ns }}"
        definition:
          - {kind: Service, metadata: {name: old}, spec: {type: NodePort, ports: [{port: 80}]}}
          - {kind: Service, metadata: {name: again}, spec: {ports: [{port: 80}]}}
      check_mode: false
      register: live
    - kubernetes.core.k8s: {kind: Namespace, name: "{{ new }}"}

    - name: A node port and an address are free once their Service is deleted
      kubernetes.core.k8s: "{{ item }}"
      loop:
        - {kind: Service, name: heir, definition: "{{ heir }}"}
        - {kind: Service, name: old, namespace: "{{ ns }}", state: absent}
        - {kind: Service, name: heir, definition: "{{ heir }}"}
      vars:
        old: "{{ live.result.results[0].result.spec }}"
        heir: {spec: {type: NodePort, clusterIP: "{{ old.clusterIP }}", ports: "{{ old.ports }}"}}
      register: inherited
      ignore_errors: true
    - name: An object that is deleted and created again has its defaults
      kubernetes.core.k8s: {kind: Service, name: again, namespace: "{{ ns }}", state: "{{ item }}", definition: {spec: {ports: [{port: 81}]}}}
      loop: [absent, present]
      register: again
    - name: A Service loses the fields of its old type
      kubernetes.core.k8s: {kind: Service, name: web, definition: {spec: "{{ item }}"}}
      loop:
        - {type: LoadBalancer, externalTrafficPolicy: Local, ports: [{port: 80}]}
        - {type: ClusterIP}
        - {type: ExternalName, externalName: web.test}
      register: retyped
    - name: A Job is recreated for another image, and not for another spelling
      kubernetes.core.k8s:
        recreate: true
        definition:
          apiVersion: batch/v1
          kind: Job
          metadata: {name: migrate}
          spec: {template: {spec: "{{ pod | combine({'containers': [container]}) }}"}}
      vars:
        container: {name: a, image: "{{ item.0 }}", resources: {requests: {cpu: "{{ item.1 }}"}}}
      loop: [[one, 10m], [one, "0.01"], [two, 10m]]
      register: job
    - kubernetes.core.k8s: {kind: Secret, name: fixed, recreate: true, definition: {immutable: true, stringData: {a: "{{ item }}"}}}
      loop: [one, two]
      register: secret
    - kubernetes.core.k8s:
        definition:
          - {kind: ServiceAccount, metadata: {name: deployer}}
          - kind: Secret
            type: kubernetes.io/service-account-token
            metadata: {name: token, annotations: {kubernetes.io/service-account.name: deployer}}
    - kubernetes.core.k8s_info: {kind: Secret, name: token, namespace: "{{ new }}", wait_for: ["jsonpath={.data.token}"]}
      register: token
    - kubernetes.core.k8s_info: {kind: ConfigMap, name: kube-root-ca.crt, namespace: "{{ new }}", wait: true}
      register: authority
    - ansible.builtin.assert:
        that:
          - inherited.results | map(attribute='failed') | list == [true, false, false]
          - again.results[1].result.metadata.name == 'again' and again.results[1].result.spec.type == 'ClusterIP'
          - retyped.results[1].result.spec.ports[0].nodePort is undefined
          - job.results | map(attribute='changes') | flatten | map(attribute='action') | list == ['create', 'recreate']
          - secret.results[1].changes[0].action == 'recreate'
          - token.resources[0].data['ca.crt'] | b64decode == authority.resources[0].data['ca.crt']
          - token.resources[0].data.token != '' and token.resources[0].metadata.resourceVersion is defined
