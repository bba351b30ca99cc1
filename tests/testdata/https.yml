- hosts: localhost
  gather_facts: false
  module_defaults:
    group/kubernetes.core.k8s: {namespace: "{{ ns }}"}
  vars:
    server: |
      import http.server, os, ssl
      with open("/tmp/tls.pem", "w") as file:
          file.write(os.environ["PEM"])
      context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
      context.load_cert_chain("/tmp/tls.pem")
      server = http.server.ThreadingHTTPServer(("", 8443), http.server.SimpleHTTPRequestHandler)
      server.socket = context.wrap_socket(server.socket, server_side=True)
      server.serve_forever()
  tasks:
    - kubernetes.core.k8s:
        definition:
          - kind: Pod
            metadata: {name: web, labels: {app: web}}
            spec:
              terminationGracePeriodSeconds: 0
              containers:
                - name: main
                  image: registry.test/python:1
                  command: [python3, -c, "{{ server }}"]
                  workingDir: /www
                  env: [{name: PEM, value: "{{ chain ~ key }}"}]
                  readinessProbe: {httpGet: {port: 8443, scheme: HTTPS}, periodSeconds: 1}
          - {kind: Service, metadata: {name: web}, spec: {clusterIP: None, selector: {app: web}, ports: [{port: 443, targetPort: 8443}]}}
    - name: Each of these is trusted
      kubeplay.core.k8s_uri: {service: web, scheme: https, tls: "{{ item }}", return_content: true}
      loop: [{ca_cert: "{{ chain }}"}, {ca_cert: "{{ chain_file }}", server_name: shop.test}, {validate_certs: false}]
      register: trusted
      failed_when: trusted.content != 'ok\n'
    - name: None of these is
      kubeplay.core.k8s_uri: {service: web, scheme: https, tls: "{{ item.tls }}"}
      loop:
        - {tls: {}, says: unknown authority}
        - {tls: {ca_cert: "{{ chain }}", server_name: other.test}, says: not other.test}
        - {tls: {ca_cert: "{{ key }}"}, says: holds no certificate}
      register: refused
      failed_when: item.says not in refused.msg
