# needs: openshift
# uncompared
- name: An administrator's projects
  hosts: localhost
  gather_facts: false
  vars:
    project: {apiVersion: project.openshift.io/v1, kind: Project}
    ways:
      - {name: applied, apply: true}
      - {name: served, apply: true, server_side_apply: {field_manager: tests}}
      - {name: forced, force: true}
  tasks:
    - name: Write a project twice in each way, then preview a display name and write it twice
      vars:
        annotations: "{{ {'openshift.io/display-name': 'Shop'} if item.1 in ['check', 'named'] else {} }}"
      community.okd.k8s:
        definition: "{{ project | combine({'metadata': {'name': ns ~ '-' ~ item.0.name, 'annotations': annotations}}) }}"
        apply: "{{ item.0.apply | default(false) }}"
        server_side_apply: "{{ item.0.server_side_apply | default(omit) }}"
        force: "{{ item.0.force | default(false) }}"
      check_mode: "{{ item.1 == 'check' }}"
      diff: true
      loop: "{{ ways | product(['plain', 'plain', 'check', 'named', 'named']) | list }}"
      register: runs
    - name: Remove the display name by force
      community.okd.k8s: {definition: "{{ project }}", name: "{{ ns }}-forced", force: true}
      register: unnamed
    - name: Add a label
      community.okd.k8s: {definition: "{{ project | combine({'metadata': {'labels': {'team': 'shop'}}}) }}", name: "{{ ns }}-forced", force: true}
      register: labelled
      failed_when: labelled is changed or 'annotations to its Namespace' not in labelled.msg | default('')
    - name: Make one with a reserved name in check mode, then twice
      community.okd.k8s: {definition: "{{ project }}", name: "openshift-{{ ns }}", apply: true}
      check_mode: "{{ item == 'check' }}"
      loop: [check, first, second]
      register: reserved
    - name: Remove them
      community.okd.k8s: {definition: "{{ project }}", name: "{{ item }}", state: absent}
      loop: ["{{ ns }}-applied", "{{ ns }}-served", "{{ ns }}-forced", "openshift-{{ ns }}"]
    - name: Each rerun was unchanged
      ansible.builtin.assert:
        that:
          - runs.results | map(attribute='changed') | list == [true, false, true, true, false] * 3
          - runs.results[2].diff.after.metadata.annotations['openshift.io/display-name'] == 'Shop'
          - unnamed is changed and unnamed.result.metadata.annotations | list | sort == ['openshift.io/description', 'openshift.io/requester']
          - reserved.results | map(attribute='changed') | list == [true, true, false]

- name: An ordinary user's projects
  hosts: localhost
  gather_facts: false
  module_defaults:
    community.okd.k8s: {impersonate_user: "{{ ns }}-tenant", impersonate_groups: ["system:authenticated:oauth"], namespace: "{{ ns }}-own"}
  vars:
    project: {apiVersion: project.openshift.io/v1, kind: Project, metadata: {name: "{{ ns }}-own"}}
    foreign: "{{ project | combine({'metadata': {'name': ns}}) }}"
    settings: {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}
  tasks:
    - name: Remove a project that does not exist, and its contents
      community.okd.k8s: {definition: ["{{ settings }}", "{{ project }}"], state: absent, wait: true}
      register: missing
    - name: Preview it with its contents, also as a request
      community.okd.k8s: {definition: ["{{ settings }}", "{{ project | combine({'kind': item}) }}"]}
      check_mode: true
      loop: [Project, ProjectRequest]
      register: previewed
    - name: Preview them as a set, and write them twice
      community.okd.k8s: {definition: ["{{ settings }}", "{{ project }}"], prune: {set: all}}
      check_mode: "{{ item == 'check' }}"
      loop: [check, first, second]
      register: as_set
    - name: Drop the contents
      community.okd.k8s: {definition: "{{ project }}", prune: {set: all, allow_empty: true}}
      register: dropped
    - name: Be rejected
      community.okd.k8s: {definition: "{{ item.definition }}", state: "{{ item.state | default('present') }}"}
      check_mode: true
      loop:
        - {definition: "{{ project | combine({'metadata': {'name': 'kube-' ~ ns}}) }}", says: cannot request a project}
        - {definition: "{{ settings | combine({'metadata': {'name': 'settings', 'namespace': ns}}) }}", says: is forbidden}
        - {definition: "{{ settings | combine({'metadata': {'name': 'settings', 'namespace': ns}}) }}", says: is forbidden, state: absent}
        - {definition: "{{ foreign }}", says: is forbidden, state: patched}
        - definition:
            - "{{ foreign | combine({'kind': 'ProjectRequest'}) }}"
            - "{{ settings | combine({'metadata': {'name': 'settings', 'namespace': ns}}) }}"
          says: is forbidden
          state: absent
      register: rejected
      failed_when: item.says not in rejected.msg | default('')
    - name: Remove the project
      community.okd.k8s: {definition: "{{ project }}", state: absent}
      register: removed
    - name: Each did its part
      ansible.builtin.assert:
        that:
          - missing is not changed and "someone else's" in missing.warnings | join
          - previewed.results | map(attribute='changes') | map('map', attribute='action') | map('list') | list == [['create'] * 2] * 2
          - as_set.results | map(attribute='changed') | list == [true, true, false]
          - dropped.pruned | map(attribute='name') | list == ['settings'] and removed is changed
