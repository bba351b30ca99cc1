# needs: openshift
# smoke
- name: Log in, work with the token, and log out
  hosts: localhost
  gather_facts: false
  vars:
    cluster: "{{ (lookup('file', lookup('env', 'KUBECONFIG')) | from_yaml).clusters[0].cluster }}"
    ca: "{{ lookup('env', 'HOME') }}/{{ ns }}-ca.pem"
    password: "{{ ns }}'s pass:word"
    made: {kind: Namespace, apiVersion: v1, metadata: {name: "{{ ns }}-made"}}
  tasks:
    - name: Save the CA
      ansible.builtin.copy: {content: "{{ cluster['certificate-authority-data'] | b64decode }}", dest: "{{ ca }}", mode: "600"}
    - name: Let the user make namespaces
      kubernetes.core.k8s:
        definition: &binding
          apiVersion: rbac.authorization.k8s.io/v1
          kind: ClusterRoleBinding
          metadata: {name: "{{ ns }}"}
          roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
          subjects: [{apiGroup: rbac.authorization.k8s.io, kind: User, name: "{{ ns }}"}]
    - name: As the user
      module_defaults:
        group/community.okd.okd: {host: "{{ cluster.server }}", ca_cert: "{{ ca }}"}
      block:
        - name: Give a wrong password
          community.okd.openshift_auth: {username: "{{ ns }}", password: "not-{{ password }}"}
          register: wrong
          ignore_errors: true
          tags: ["differs:login"]
        - name: Log in, in check mode
          community.okd.openshift_auth: {username: "{{ ns }}", password: "{{ password }}"}
          check_mode: true
          register: checked
          tags: ["differs:login-check"]
        - name: Log in
          community.okd.k8s_auth: {username: "{{ ns }}", password: "{{ password }}"}
          register: okd_auth
        - name: Forget the braces
          community.okd.k8s: {api_key: okd_auth.openshift_auth, definition: "{{ made }}"}
          register: bare
          ignore_errors: true
          tags: ["differs:login"]
        - name: Give the whole dict
          community.okd.k8s: {api_key: "{{ okd_auth.openshift_auth }}", definition: "{{ made }}"}
          register: whole
          ignore_errors: true
          tags: ["differs:login"]
        - name: Forget the braces in a logout
          community.okd.openshift_auth: {state: absent, api_key: okd_auth.openshift_auth.api_key}
          register: bare_logout
          ignore_errors: true
          tags: ["differs:logout"]
        - name: Log out in check mode
          community.okd.openshift_auth: {state: absent, api_key: "{{ okd_auth.k8s_auth.api_key }}"}
          check_mode: true
          register: would
          tags: ["differs:login-check"]
        - name: Make a namespace with the token, and delete it
          community.okd.k8s: {api_key: "{{ okd_auth.openshift_auth.api_key }}", definition: "{{ made }}", state: "{{ item }}"}
          loop: [present, absent]
          register: worked
        - name: Log out twice, and once more in check mode
          community.okd.k8s_auth: {state: absent, api_key: "{{ okd_auth.openshift_auth.api_key }}"}
          check_mode: "{{ item == 'check' }}"
          loop: [first, second, check]
          register: out
          ignore_errors: true
          tags: ["differs:logout"]
        - name: Use the revoked token
          community.okd.k8s: {api_key: "{{ okd_auth.openshift_auth.api_key }}", definition: "{{ made }}"}
          register: revoked
          ignore_errors: true
          tags: ["differs:login"]
    - name: Take the right away
      kubernetes.core.k8s: {state: absent, definition: *binding}
    - name: The token worked until the logout, and each mistake was named
      ansible.builtin.assert:
        that:
          - wrong is failed and 'the user name or the password is wrong' in wrong.msg and wrong.req_status_code == 401
          - checked is skipped and checked.openshift_auth is undefined
          - okd_auth is not changed and okd_auth.k8s_auth == okd_auth.openshift_auth and okd_auth.k8s_auth.api_key is match('sha256~')
          - >-
            okd_auth.k8s_auth | combine({'api_key': ''})
            == {'api_key': '', 'host': cluster.server, 'username': ns, 'ca_cert': ca, 'validate_certs': true}
          - bare is failed and 'variable without braces' in bare.msg
          - whole is failed and 'api_key must be a string, but is a dict' in whole.msg and okd_auth.k8s_auth.api_key not in whole | string
          - bare_logout is failed and 'variable without braces' in bare_logout.msg
          - would is changed
          - worked.results | map(attribute='changed') | list == [true, true]
          - out is not failed and out.results | map(attribute='changed') | list == [true, false, false]
          - revoked is failed and revoked.reason == 'Unauthorized'
