# needs: pods
# uncompared
- name: HTTP requests and forwards to a Service
  hosts: localhost
  gather_facts: false
  module_defaults:
    group/kubernetes.core.k8s: {namespace: "{{ ns }}"}
  vars:
    local: "http://127.0.0.1:{{ opened.results[1].local_port }}/"
  tasks:
    - name: Start a server, and a role that may find it but not reach it
      kubernetes.core.k8s:
        definition:
          - kind: Deployment
            metadata: {name: echo}
            spec:
              selector: {matchLabels: {app: echo}}
              template:
                metadata: {labels: {app: echo}}
                spec:
                  terminationGracePeriodSeconds: 0
                  containers:
                    - name: main
                      image: registry.test/python:1
                      command: [python3, -c, "{{ lookup('file', 'echo.py') }}"]
                      ports: [{name: web, containerPort: 8000}]
                      readinessProbe: {tcpSocket: {port: web}, periodSeconds: 1}
          - kind: Service
            metadata: {name: echo}
            spec: {clusterIP: None, selector: {app: echo}, ports: [{name: http, port: 80, targetPort: web}, {name: closed, port: 81}]}
          - {kind: Service, metadata: {name: nobody}, spec: {clusterIP: None, selector: {app: nobody}, ports: [{port: 80}]}}
          - {kind: Role, metadata: {name: finder}, rules: [{apiGroups: [""], resources: [pods, services], verbs: [get, list]}]}
          - {kind: RoleBinding, metadata: {name: finder}, roleRef: {kind: Role, name: finder}, subjects: [{kind: User, name: finder}]}
    - name: Ask it, as soon as it is ready
      kubeplay.core.k8s_uri: "{{ {'service': 'echo', 'port': 'http'} | combine(item) }}"
      loop:
        - {path: "/a b?q=1", headers: {Authorization: Bearer planted}, return_content: true}
        - {method: post, body: {size: 3}, body_format: json, port: 80}
        - {method: PUT, body: {a: [1, "x y"]}, body_format: form-urlencoded}
        - {path: /moved}
        - {path: /moved, method: POST, status_code: 302}
        - {path: //elsewhere.test/, headers: {Host: shop.test}}
        - {path: "/q/%2F/café/../x?y=%2f é", method: PUT}
        - {path: /escaped}
        - {path: /malformed, method: POST, status_code: 302}
      register: asked
    - name: Ask the pod itself, with a token in the query
      kubeplay.core.k8s_uri: {pod: "{{ asked.results[0].pod }}", path: "/?token=planted"}
      register: direct
      failed_when: direct is failed or not direct.url.endswith('/?***')
    - name: Check mode sends nothing
      kubeplay.core.k8s_uri: {service: missing}
      check_mode: true
      register: previewed
    - name: Each of these requests fails
      kubeplay.core.k8s_uri: "{{ {'service': 'echo', 'port': 'http'} | combine(item.options) }}"
      loop:
        - {options: {path: /teapot}, says: "Status code was 418 and not [200]"}
        - {options: {path: /away}, says: Status code was 302}
        - {options: {path: /loop}, says: redirected more than 10 times}
        - {options: {path: /short}, says: before the response was complete}
        - {options: {path: /slow, timeout: 1}, says: within the timeout of 1s}
        - {options: {scheme: https}, says: Status code was -1}
        - {options: {port: closed}, says: connection refused}
        - {options: {port: 82}, says: "80 or http, 81 or closed"}
        - {options: {service: missing}, says: not found}
        - {options: {service: nobody, port: 80, wait_timeout: 0}, says: it has no pod}
        - {options: {impersonate_user: finder}, says: pods/portforward}
        - {options: {headers: {A: "b\r\nC: d"}}, says: invalid header field value}
        - {options: {body: {a: b}}, says: set body_format}
      register: refused
      failed_when: item.says not in refused.msg

    - name: Open a port in check mode, then twice
      kubeplay.core.k8s_port_forward: {service: echo, port: http}
      check_mode: "{{ item == 'check' }}"
      diff: true
      environment: {ITEM: "{{ item }}"}
      loop: [check, first, second]
      register: opened
    - name: Use it
      ansible.builtin.uri: {url: "{{ local }}", use_proxy: false}
      register: before
    - name: Each of these forwards fails
      kubeplay.core.k8s_port_forward: "{{ {'service': 'echo', 'port': 'closed'} | combine(item.options) }}"
      loop:
        - {options: {local_port: "{{ opened.results[1].local_port }}"}, says: Choose another local_port}
        - {options: {local_port: 70000}, says: local_port must be}
        - {options: {impersonate_user: finder}, says: pods/portforward}
        - {options: {port: ""}, says: must not be empty}
      register: refused
      failed_when: refused is changed or item.says not in refused.msg
    - name: Delete the pod
      kubernetes.core.k8s: {state: absent, kind: Pod, name: "{{ before.json.pod }}"}
    - name: The same port leads to its successor
      ansible.builtin.uri: {url: "{{ local }}", use_proxy: false, timeout: 120}
      register: after
    - name: Close it in check mode, then twice, with no kubeconfig
      kubeplay.core.k8s_port_forward: {service: echo, state: absent}
      check_mode: "{{ item == 'check' }}"
      environment: {KUBECONFIG: /nonexistent}
      loop: [check, first, second]
      register: closed
    - name: Nothing listens
      ansible.builtin.uri: {url: "{{ local }}", use_proxy: false}
      register: gone
      failed_when: "'refused' not in gone.msg"
    - name: Each request arrived as it was given
      vars:
        seen: "{{ asked.results | map(attribute='json', default={}) | list }}"
      ansible.builtin.assert:
        that:
          - asked is not changed and previewed is skipped and direct.json.pod == direct.pod
          - seen[0].path == '/a%20b?q=1' and seen[0].headers.Authorization == 'Bearer planted' and seen[0].headers.Host == 'echo.' ~ ns ~ '.svc'
          - asked.results[0].content_type == 'application/json' and asked.results[0].content is search('planted') and 'content' not in direct
          - seen[1].method == 'POST' and seen[1].body == '{"size":3}' and seen[1].headers['Content-Type'] == 'application/json'
          - seen[2].body == 'a=1&a=x+y'
          - seen[3].path == '/here' and asked.results[3].redirected and asked.results[4].location == '/here'
          - seen[5].headers.Host == 'shop.test'
          - seen[6].path == '/q/%2F/caf%C3%A9/../x?y=%2f%20%C3%A9' and seen[7].path == '/a%2Fb%7Cc?d=%2F'
          - opened.results | map(attribute='changed') | list == [true, true, false] and 'local_port' not in opened.results[0]
          - opened.results[2].local_port == opened.results[1].local_port and 'port 80 of Service' in opened.results[1].diff.after | string
          - after.json.pod != before.json.pod
          - closed.results | map(attribute='changed') | list == [true, true, false]
