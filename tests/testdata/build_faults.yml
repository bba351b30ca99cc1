- name: Builds and pruning meet a server with faults
  hosts: localhost
  gather_facts: false
  module_defaults:
    group/community.okd.okd: {namespace: "{{ ns }}", host: "{{ front }}", api_key: unused-token}
  tasks:
    - name: Make a history, and rights
      kubernetes.core.k8s:
        namespace: "{{ ns }}"
        template: [../playbooks/openshift/templates/history.yml.j2, ../playbooks/openshift/templates/rights.yml.j2]
    - name: Start builds whose answers are lost
      community.okd.openshift_build: {build_config_name: "{{ item }}"}
      loop: [timeout, hangup]
      register: lost
      failed_when: lost.msg is not match('Failed to instantiate')
    - name: Prune builds while their configs cannot be listed
      community.okd.openshift_adm_prune_builds: {orphans: true}
      register: no_build_configs
      ignore_errors: true
    - name: Prune rollouts while their configs cannot be listed
      community.okd.openshift_adm_prune_deployments:
      register: no_deployment_configs
      ignore_errors: true
    - name: Prune a cluster role while the last list fails
      community.okd.openshift_adm_prune_auth: {resource: clusterroles, name: "{{ ns }}"}
      register: no_bindings
      ignore_errors: true
    - name: Prune old builds, of which one is replaced meanwhile and one may not be deleted
      community.okd.openshift_adm_prune_builds: {keep_younger_than: 60}
      register: midway
      ignore_errors: true
    - name: Cancel a build that ends meanwhile
      community.okd.openshift_build: {build_name: web-running, state: cancelled}
      register: too_late
    - name: Start a build with oc, copy it, and cancel one
      ansible.builtin.command: "{{ oc }} --namespace {{ ns }} {{ item }}"
      loop: [start-build web --commit 4f2a9c1, start-build --from-build web-1, cancel-build web-2]
      changed_when: true
    - name: Read what is left
      kubernetes.core.k8s_info: {api_version: "{{ item.0 }}", kind: "{{ item.1 }}"}
      loop: [[build.openshift.io/v1, Build], [v1, ReplicationController], [rbac.authorization.k8s.io/v1, RoleBinding]]
      register: left
    - name: Each failure says what was done
      vars:
        builds: "{{ dict(left.results[0].resources | map(attribute='metadata.name') | zip(left.results[0].resources)) }}"
      ansible.builtin.assert:
        that:
          - >-
            [no_build_configs, no_deployment_configs, no_bindings] | select('failed') | reject('changed')
            | selectattr('msg', 'match', 'Nothing was pruned') | list | length == 3
          - midway is failed and midway is changed and midway.builds | map(attribute='metadata.name') | list == ['gone-error']
          - "midway.msg is search('gone-failed.*\nAlready pruned: Build .*/gone-error$')"
          - too_late is not changed and builds['web-running'].status.cancelled is undefined
          - builds['web-2'].spec.revision.git.commit == '4f2a9c1' and builds['web-2'].status.cancelled
          - left.results | map(attribute='resources') | map('length') | list == [15, 8, 3] and 'gone-error' not in builds
