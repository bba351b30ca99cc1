# needs: openshift
- name: Services are exposed
  hosts: localhost
  gather_facts: false
  module_defaults:
    group/community.okd.okd: {namespace: "{{ ns }}"}
  tasks:
    - name: Make the Services
      community.okd.k8s:
        definition:
          - {apiVersion: v1, kind: Service, metadata: {name: web}, spec: {clusterIP: None, ports: [{name: dns, port: 53, protocol: UDP}, {name: http, port: 80}]}}
          - {apiVersion: v1, kind: Service, metadata: {name: plain}, spec: {clusterIP: None, ports: [{port: 80, targetPort: 8080}]}}
          - {apiVersion: v1, kind: Service, metadata: {name: udp}, spec: {clusterIP: None, ports: [{port: 53, protocol: UDP}]}}
    - name: Expose in check mode, then twice, then another
      community.okd.openshift_route: {service: "{{ 'plain' if item == 'plain' else 'web' }}"}
      check_mode: "{{ item == 'check' }}"
      loop: [check, first, second, plain]
      register: exposed
    - name: Give every option
      community.okd.openshift_route:
        name: full
        svc: later
        port: 8443
        hostname: www.shop.test
        path: /cart
        wildcard_policy: Subdomain
        labels: {app: shop}
        annotations: {note: hello}
        termination: edge
        tls: {certificate: CERT, key: first-key, ca_certificate: CA, insecure_policy: redirect}
      register: full
    - name: Insist on a router
      community.okd.openshift_route: {service: plain, wait: true, wait_timeout: 0}
      tags: ["differs:route-admission"]
      register: unadmitted
      failed_when: "'no router has admitted it' not in unadmitted.msg | default('')"
    - name: Add a key, then change it and stop allowing HTTP, twice
      community.okd.openshift_route: {service: web, termination: edge, tls: "{{ item }}"}
      loop: [{key: first-key, insecure_policy: allow}, {key: second-key}, {key: second-key}]
      diff: true
      register: keyed
      tags: ["differs:route-tls"]
    - name: Replace it
      community.okd.openshift_route: {service: web, termination: reencrypt, force: true, tls: {destination_ca_certificate: PODS, insecure_policy: redirect}}
      register: replaced
      tags: ["differs:route-tls"]
    - name: Delete in check mode, then twice
      community.okd.openshift_route: {name: web, state: absent}
      check_mode: "{{ item == 'check' }}"
      loop: [check, first, second]
      register: deleted
    - name: Refuse bad input
      community.okd.openshift_route:
        service: "{{ item.service | default(omit) }}"
        termination: "{{ item.termination | default(omit) }}"
        tls: "{{ item.tls | default(omit) }}"
      loop:
        - {says: "'service' must be provided"}
        - {service: missing, says: provide the 'port' argument}
        - {service: udp, says: Failed to create object}
        - {service: web, termination: edge, tls: {destination_ca_certificate: CA}, says: only valid for reencrypt}
        - {service: web, termination: passthrough, tls: {key: first-key}, says: "'tls.key' is not supported"}
      register: refused
      failed_when: item.says not in refused.msg
    - name: Each did its part
      ansible.builtin.assert:
        that:
          - exposed.results | map(attribute='changed') | list == [true, true, false, true]
          - exposed.results | map(attribute='result.spec.port.targetPort') | list == ['http', 'http', 'http', 8080]
          - full.result.metadata.labels.app == 'shop' and full.result.metadata.annotations.note == 'hello' and unadmitted.duration is defined
          - full.result.spec == wanted
          - keyed.results | map(attribute='changed') | list == [true, true, false]
          - "keyed.results[1].result.spec.tls == {'termination': 'edge', 'key': 'second-key'}"
          - keyed.results[1].diff.after.spec.tls.key == '******** (after)'
          - "'-key' not in keyed.results[:2] | map(attribute='diff') | to_json"
          - "replaced.result.spec.tls == {'termination': 'reencrypt', 'destinationCACertificate': 'PODS', 'insecureEdgeTerminationPolicy': 'Redirect'}"
          - deleted.results | map(attribute='changed') | list == [true, true, false]
      vars:
        wanted:
          to: {kind: Service, name: later, weight: 100}
          port: {targetPort: "8443"}
          host: www.shop.test
          path: /cart
          wildcardPolicy: Subdomain
          tls: {termination: edge, certificate: CERT, key: first-key, caCertificate: CA, insecureEdgeTerminationPolicy: Redirect}
