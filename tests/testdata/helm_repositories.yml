- hosts: localhost
  gather_facts: false
  module_defaults:
    group/kubernetes.core.helm: {kubeconfig: /no/such/kubeconfig, context: none}
  vars:
    list: "{{ lookup('env', 'HELM_REPOSITORY_CONFIG') }}"
  tasks:
    - kubernetes.core.helm_repository: &add {name: team, url: "{{ url }}", username: "{{ user }}", password: "{{ password }}"}
      check_mode: true
      register: checked
    - assert: {that: [checked is changed, list | dirname is not exists, "checked.diff.after.url == url"]}

    - kubernetes.core.helm_repository: *add
      register: first
    - kubernetes.core.helm_repository: *add
      register: second
    - kubernetes.core.helm_repository: {name: team, url: "{{ url }}/"}
      register: slash
    - kubernetes.core.helm_repository: {<<: *add, force: true}
      register: forced_same
    - kubernetes.core.helm_repository: {<<: *add, password: "{{ wrong }}"}
      register: refused
      ignore_errors: true
    - kubernetes.core.helm_repository: {name: team, url: "{{ open_url }}"}
      register: taken
      ignore_errors: true
    - command: "{{ helm3 }} show chart team/web"
      register: shown
    - assert:
        that:
          - first is changed and 'has been added to your repositories' in first.stdout
          - first.command.endswith('--password ***')
          - second is not changed and second.repo_name == 'team' and second.repo_url == url
          - slash is not changed and forced_same is not changed
          - refused is failed and refused is not changed and '401 Unauthorized' in refused.stderr
          - taken is failed and 'already have a repository named team' in taken.msg
          - "'version: 1.0.0' in shown.stdout"

    - command: "{{ helm4 }} repo add theirs {{ open_url }}"
    - kubernetes.core.helm_repository: {name: theirs, url: "{{ open_url }}"}
      register: theirs
    - kubernetes.core.helm_repository: {name: theirs, url: "{{ open_url }}", username: someone, password: "{{ wrong }}"}
      register: credentials
    - kubernetes.core.helm_repository: {name: theirs, url: "{{ url | replace('//', '//' ~ user ~ ':' ~ password ~ '@') }}", force: true}
      register: moved
    - command: "{{ helm4 }} search repo theirs/web --fail-on-no-result"
    - kubernetes.core.helm_repository: {name: theirs, state: absent}
      check_mode: true
      register: would_remove
    - kubernetes.core.helm_repository: {name: theirs, state: absent}
      loop: [1, 2]
      register: removed
    - assert:
        that:
          - theirs is not changed and moved is changed and would_remove is changed
          - credentials is changed and credentials.diff.after.password == '*** (after)'
          - removed.results | map(attribute='changed') | list == [true, false]
          - (lookup('file', list) | from_yaml).repositories | map(attribute='name') | list == ['team']

    - kubernetes.core.helm_repository: "{{ {'name': 'bad', 'url': open_url} | combine(item.options) }}"
      register: bad
      failed_when: bad.msg is not search(item.says)
      loop:
        - {options: {name: ../up}, says: "contains '/'"}
        - {options: {url: charts}, says: could not find protocol handler}
        - {options: {url: "{{ open_url | replace('http', 'oci') }}"}, says: as chart_ref}
        - {options: {url: "{{ open_url }}/none"}, says: 404 Not Found}
        - {options: {url: "{{ silent_url }}", request_timeout: 1}, says: no index within 1s}
        - {options: {username: alone}, says: required together}
