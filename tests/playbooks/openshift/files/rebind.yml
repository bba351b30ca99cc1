- name: Bind, preview new subjects, write them twice, and remove them twice
  vars:
    binding: {apiVersion: authorization.openshift.io/v1, metadata: {name: "{{ ns }}-{{ way.name }}", labels: {test: "{{ ns }}"}}, roleRef: {name: view}}
    steps: {first: {subjects: "{{ leaver }}"}, check: {subjects: "{{ joiner }}"}, new: {subjects: "{{ joiner }}"}, none: "{{ way.none }}"}
  community.okd.k8s:
    definition:
      - "{{ binding | combine({'kind': 'RoleBinding'}, steps[item]) }}"
      - "{{ binding | combine({'kind': 'ClusterRoleBinding'}, steps[item]) }}"
    state: "{{ 'present' if item == 'first' else way.state | default('present') }}"
    force: "{{ way.force | default(false) }}"
    apply: "{{ way.apply | default(false) }}"
    server_side_apply: "{{ way.server_side_apply | default(omit) }}"
  check_mode: "{{ item == 'check' }}"
  diff: true
  loop: [first, check, new, new, none, none]
  register: runs
- name: Each run bound whom it named, and RBAC has nobody left
  vars:
    bound: "{{ runs.results | map(attribute='result.results') | flatten | map(attribute='result') | list }}"
    rbac: {api_version: rbac.authorization.k8s.io/v1, namespace: "{{ ns }}", resource_name: "{{ ns }}-{{ way.name }}"}
  ansible.builtin.assert:
    that:
      - runs.results | map(attribute='changed') | list == [true, true, true, false, true, false]
      - bound | map(attribute='groupNames') | list == [['leavers']] * 2 + [['joiners']] * 6 + [none] * 4
      - bound | map(attribute='userNames') | list == [['leaver']] * 2 + [['system:serviceaccount:' ~ ns ~ ':joiner']] * 6 + [none] * 4
      - runs.results[1].diff == runs.results[2].diff and 'leaver' in runs.results[1].diff[0].before | to_json
      - lookup('kubernetes.core.k8s', kind='RoleBinding', **rbac).subjects is undefined
      - lookup('kubernetes.core.k8s', kind='ClusterRoleBinding', **rbac).subjects is undefined
