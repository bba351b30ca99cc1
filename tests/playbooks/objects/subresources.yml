- name: A status, a scale and an approval are written, and changed is exact
  hosts: localhost
  gather_facts: false
  tags: ["differs:more-writes"]
  module_defaults:
    group/kubernetes.core.k8s: {namespace: "{{ ns }}"}
  vars:
    request: |
      -----BEGIN CERTIFICATE REQUEST-----
      MIGOMEICAQAwDzENMAsGA1UEAwwEdGVzdDAqMAUGAytlcAMhAPCocgUzhAIkR8gv
      CfMhc/B15pnEp1gLgGJosglYD7ajoAAwBQYDK2VwA0EA+X+J+dGQCjHZeXzWZAyO
      m0XVjjnvo/7NnKbrz+U49Ml5hCynoQtIgsHKjkgWrYEt8zsBedB7PafhWSTOaJPs
      Cg==
      -----END CERTIFICATE REQUEST-----
    csr: {api_version: certificates.k8s.io/v1, kind: CertificateSigningRequest, name: "{{ ns }}"}
    web: {api_version: apps/v1, kind: Deployment, name: web}
    service: {kind: Service, name: web}
    writes:
      - ["{{ service }}", {subresource: status, definition: {status: {loadBalancer: {ingress: [{hostname: a}]}}}}]
      - ["{{ web }}", {subresource: scale, definition: {spec: {replicas: 0}}, wait: true}]
      - ["{{ csr }}", {subresource: approval, definition: {status: {conditions: [{type: Approved, status: "True", reason: Reviewed}]}}}]
    patches:
      - ["{{ service }}", {subresource: status, patch: [{op: replace, path: /status/loadBalancer/ingress/0/hostname, value: b}]}]
      - ["{{ web }}", {subresource: scale, patch: [{op: replace, path: /spec/replicas, value: 2}]}]
      - ["{{ csr }}", {subresource: approval, patch: [{op: replace, path: /status/conditions/0/reason, value: Audited}]}]
  tasks:
    - name: Create the objects
      kubernetes.core.k8s:
        definition:
          - {kind: Service, metadata: {name: web}, spec: {type: LoadBalancer, allocateLoadBalancerNodePorts: false, ports: [{port: 80}]}}
          - apiVersion: apps/v1
            kind: Deployment
            metadata: {name: web}
            spec:
              selector: {matchLabels: {app: web}}
              template: {metadata: {labels: {app: web}}, spec: {nodeSelector: {no-such: node}, containers: [{name: main, image: none}]}}
          - apiVersion: certificates.k8s.io/v1
            kind: CertificateSigningRequest
            metadata: {name: "{{ ns }}"}
            spec: {request: "{{ request | b64encode }}", signerName: example.com/nobody, usages: [client auth]}
    - name: Write each in check mode, for real, and again
      kubernetes.core.k8s: "{{ item[0] | combine }}"  # noqa: args[module]
      loop: "{{ writes | product(['check', 'first', 'second']) | list }}"
      check_mode: "{{ item[1] == 'check' }}"
      diff: true
      register: written
    - name: Patch each likewise
      kubernetes.core.k8s_json_patch: "{{ item[0] | combine }}"  # noqa: args[module]
      loop: "{{ patches | product(['check', 'first', 'second']) | list }}"
      check_mode: "{{ item[1] == 'check' }}"
      diff: true
      register: patched
    - name: Backdate the approval
      kubernetes.core.k8s_json_patch: "{{ csr | combine({'subresource': 'approval', 'patch': [backdate]}) }}"  # noqa: args[module]
      vars:
        backdate: {op: replace, path: /status/conditions/0/lastUpdateTime, value: "2020-01-01T00:00:00Z"}
    - name: Approve it again
      kubernetes.core.k8s: "{{ csr | combine({'subresource': 'approval', 'definition': {'status': {'conditions': [approved]}}}) }}"  # noqa: args[module]
      vars:
        approved: {type: Approved, status: "True"}
      register: later
    - name: Give bad input
      kubernetes.core.k8s: "{{ web | combine({'subresource': 'scale', 'definition': {'spec': {'replicas': 1}}}, item.args) }}"  # noqa: args[module]
      loop:
        - {args: {subresource: approval}, says: has no subresource approval}
        - {args: {subresource: status}, says: which the definition lacks}
        - {args: {name: missing}, says: not found}
        - {args: {state: absent}, says: can only be updated}
        - {args: {apply: true}, says: add server_side_apply}
      register: bad
      ignore_errors: true
    - name: Patch outside the subresource
      kubernetes.core.k8s_json_patch: {kind: Service, name: web, subresource: status, patch: [{op: remove, path: /spec/type}]}
      register: outside
      ignore_errors: true
    - name: Remove the request
      kubernetes.core.k8s: "{{ csr | combine({'state': 'absent'}) }}"  # noqa: args[module]
    - name: Only the first of each changed something
      ansible.builtin.assert:
        that:
          - (written.results + patched.results) | map(attribute='changed') | list == [true, true, false] * 6
          - written.results[1].diff.after.status.loadBalancer.ingress[0].hostname == 'a'
          - "written.results[4].diff == {'before': {'spec': {'replicas': 1}}, 'after': {'spec': {'replicas': 0}}}"
          - written.results[4].changes | map(attribute='kind') | list == ['Deployment']
          - written.results[4].result.kind == 'Deployment' and written.results[4].result.status.replicas | default(0) == 0
          - patched.results[4].result.kind == 'Scale' and patched.results[4].result.spec.replicas == 2
          - patched.results[7].result.status.conditions[0].reason == 'Audited'
          - later is not changed
          - outside is failed and 'writes only /status' in outside.msg
    - name: Bad input is named
      ansible.builtin.assert:
        quiet: true
        that: item is failed and item.item.says in item.msg
      loop: "{{ bad.results }}"
      loop_control: {label: "{{ item.item.says }}"}
