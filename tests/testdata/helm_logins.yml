- hosts: localhost
  gather_facts: false
  vars:
    logins: "{{ lookup('env', 'HELM_REGISTRY_CONFIG') }}"
  tasks:
    - kubernetes.core.helm_registry_auth: &login {host: "{{ registry }}", username: "{{ user }}", password: "{{ password }}", plain_http: true}
      check_mode: true
      register: checked
    - assert: {that: [checked is changed, logins | dirname is not exists, checked.diff.after.username == user]}

    - kubernetes.core.helm_registry_auth: *login
      register: first
    - kubernetes.core.helm_registry_auth: {<<: *login, host: "oci://{{ registry }}/charts", plain_http: false, insecure: true}
      register: second
    - kubernetes.core.helm_registry_auth: "{{ {'host': registry, 'username': user, 'password': password} | combine(item.options) }}"
      register: bad
      failed_when: bad.msg is not search(item.says)
      loop:
        - {options: {plain_http: true, username: stranger}, says: rejected the username or password}
        - {options: {}, says: set plain_http}
        - {options: {host: "{{ secure }}"}, says: as ca_file}
        - {options: {ca_file: /no/such/ca}, says: "cannot use ca_file"}
        - {options: {ca_file: "{{ logins }}"}, says: holds no PEM certificate}
        - {options: {cert_file: /no/such/cert}, says: given together}
        - {options: {username: "", password: ""}, says: needs username and password}
        - {options: {host: "me@{{ registry }}"}, says: with no credentials}
    - kubernetes.core.helm_registry_auth: {<<: *login, password: "{{ wrong }}"}
      register: refused
      ignore_errors: true
    - command: "{{ item }} show chart oci://{{ registry }}/charts/web --plain-http"
      loop: ["{{ helm3 }}", "{{ helm4 }}"]
    - kubernetes.core.helm_registry_auth: {<<: *login, host: "{{ secure }}", plain_http: false, ca_file: "{{ ca }}"}
      register: over_tls

    - kubernetes.core.helm_registry_auth: {host: "{{ registry }}", state: absent}
      check_mode: true
      register: would_leave
    - kubernetes.core.helm_registry_auth: {host: "{{ registry }}", state: absent}
      loop: [1, 2]
      register: left
    - assert:
        that:
          - first is changed and second is not changed and over_tls is changed and would_leave is changed
          - first.stderr_lines == ['Login Succeeded'] and second.stderr == first.stderr
          - refused is failed and refused is not changed and 'rejected the username or password' in refused.stderr
          - left.results | map(attribute='changed') | list == [true, false]
          - (lookup('file', logins) | from_json).auths | list == [secure]

    - command:
        cmd: "{{ helm4 }} registry login {{ registry }} --plain-http --username {{ user }} --password-stdin"
        stdin: "{{ password }}"
    - kubernetes.core.helm_registry_auth: *login
      register: theirs
      failed_when: theirs is changed or theirs is failed
