- hosts: localhost
  gather_facts: false
  module_defaults:
    group/kubeplay.core.k8s: {namespace: "{{ ns }}"}
  tasks:
    - kubeplay.core.k8s: {kind: ServiceAccount, name: robot}
    - name: Check mode makes none
      kubeplay.core.k8s_token: {name: robot}
      check_mode: true
      register: checked
    - name: Get one with the defaults
      kubernetes.core.k8s_token: {name: robot}
      register: usual
    - name: Get one for another audience
      kubeplay.core.k8s_token: {name: robot, audiences: [vault], expiration_seconds: 600}
      register: narrow
    - name: Ask the server whose they are
      kubeplay.core.k8s:
        api_version: authentication.k8s.io/v1
        kind: TokenReview
        definition:
          - spec: {token: "{{ usual.token }}"}
          - spec: {token: "{{ narrow.token }}", audiences: [vault]}
          - spec: {token: "{{ narrow.token }}"}
      register: reviews
    - ansible.builtin.assert:
        that:
          - checked is skipped and 'token' not in checked
          - usual is not changed and narrow is not changed
          - verdicts[0].user.username == verdicts[1].user.username == 'system:serviceaccount:' ~ ns ~ ':robot'
          - not verdicts[2].authenticated | default(false)
          - claims.exp - claims.iat == 600
          - narrow.expires == '%Y-%m-%dT%H:%M:%SZ' | strftime(claims.exp, utc=true)
          - usual.expires > narrow.expires
      vars:
        verdicts: "{{ reviews.result.results | map(attribute='result.status') }}"
        claims: "{{ (narrow.token.split('.')[1] ~ '==') | replace('-', '+') | replace('_', '/') | b64decode | from_json }}"
    - name: Bad input is refused
      kubeplay.core.k8s_token: "{{ item.0 }}"
      register: refused
      failed_when: item.1 not in refused.msg | default('')
      loop:
        - [{name: nobody}, create the account first]
        - [{name: ""}, must not be empty]
        - [{name: a/b}, may not contain]
        - [{name: robot, expiration_seconds: 599}, must be from 600]
        - [{name: robot, audiences: [""]}, an audience is empty]
