# needs: openshift
# Each task names its namespace: the incumbent's pruning modules get no group defaults, and would prune the whole cluster.
- name: Builds and rollouts that have ended are pruned, and what is young or in use survives
  hosts: localhost
  gather_facts: false
  vars:
    runs: [{keep_younger_than: 60}, {check: true}, {orphans: true}, {}, {}]
  tasks:
    - name: Make a history
      kubernetes.core.k8s: {namespace: "{{ ns }}", template: history.yml.j2}
    - name: Prune builds by age, in check mode, as orphans, and twice plainly
      community.okd.openshift_adm_prune_builds:
        namespace: "{{ ns }}"
        keep_younger_than: "{{ item.keep_younger_than | default(omit) }}"
        orphans: "{{ item.orphans | default(omit) }}"
      check_mode: "{{ item.check is defined }}"
      loop: "{{ runs }}"
      register: builds
      tags: ["differs:pruned-items"]
    - name: Prune rollouts in the same ways
      community.okd.openshift_adm_prune_deployments:
        namespace: "{{ ns }}"
        keep_younger_than: "{{ item.keep_younger_than | default(omit) }}"
        orphans: "{{ item.orphans | default(omit) }}"
      check_mode: "{{ item.check is defined }}"
      diff: true
      loop: "{{ runs }}"
      register: rollouts
      tags: ["differs:prune-rollouts"]
    - name: Give bad input
      community.okd.openshift_adm_prune_builds: {namespace: "{{ item.0 }}", keep_younger_than: "{{ item.1 }}"}
      check_mode: true
      loop: [["", 600], ["{{ ns }}", -1]]
      register: refused
      ignore_errors: true
      tags: ["differs:prune-everything"]
    - name: Read what is left
      kubernetes.core.k8s_info: {namespace: "{{ ns }}", api_version: "{{ item.0 }}", kind: "{{ item.1 }}"}
      loop: [[build.openshift.io/v1, Build], [v1, ReplicationController]]
      register: left
      tags: ["differs:prune-rollouts"]
    - name: Only what had ended went
      vars:
        orphan: "{{ rollouts.results[2].replication_controllers[0] }}"
      ansible.builtin.assert:
        that:
          - builds.results | map(attribute='changed') | list == [false, true, true, true, false]
          - builds.results | map(attribute='builds') | map('length') | list == [0, 8, 4, 4, 0]
          - builds.results[2].builds | map(attribute='status.config.name') | unique == ['gone']
          - rollouts.results | map(attribute='changed') | list == [false, true, true, true, false]
          - >-
            rollouts.results | map(attribute='replication_controllers') | map('map', attribute='metadata.name') | map('join', ' ') | list
            == ['', 'gone-1 web-1 web-2', 'gone-1', 'web-1 web-2', '']
          - builds.results[2].builds | map(attribute='details.name') | list == builds.results[2].builds | map(attribute='metadata.name') | list
          - orphan.details == dict(name='gone-1', kind='replicationcontrollers', uid=orphan.metadata.uid)
          - rollouts.results[1].diff | map(attribute='before.metadata.name') | list == ['gone-1', 'web-1', 'web-2']
          - rollouts.results[1].changes | map(attribute='kind') | list == ['ReplicationController'] * 3
          - "'namespace is empty' in refused.results[0].msg and 'keep_younger_than is -1' in refused.results[1].msg"
          - left.results[0].resources | map(attribute='status.phase') | list == ['New', 'Pending', 'Running'] * 2
          - left.results[1].resources | map(attribute='metadata.name') | list == ['gone-2', 'gone-3', 'plain-1', 'web-3', 'web-4']
