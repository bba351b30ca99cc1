# uncompared
- name: What is in use or marked stays
  hosts: localhost
  gather_facts: false
  module_defaults:
    group/kubernetes.core.k8s: {namespace: "{{ ns }}"}
  vars:
    app: {kind: Endpoints, metadata: {name: app}}
    spec:
      containers: [{name: main, image: none, envFrom: [{configMapRef: {name: of-pod}}]}]
      nodeSelector: {node: none}
    rbac: rbac.authorization.k8s.io/v1
  tasks:
    - name: Install
      kubernetes.core.k8s:
        prune: {set: app}
        definition:
          - "{{ app }}"
          - {kind: ConfigMap, metadata: {name: of-pod}}
          - {kind: Secret, metadata: {name: of-template}}
          - {kind: ConfigMap, metadata: {name: unused}}
          - {kind: Endpoints, metadata: {name: helm, annotations: {helm.sh/resource-policy: keep}}}
          - {kind: Endpoints, metadata: {name: argo, annotations: {argocd.argoproj.io/sync-options: Prune=false}}}
          - {kind: Endpoints, metadata: {name: flux, labels: {kustomize.toolkit.fluxcd.io/prune: disabled}}}
    - name: Wait for the default account
      kubernetes.core.k8s_info: {kind: ServiceAccount, name: default, wait_count: 1}
    - name: Make their users, and a deployer that cannot list pods
      kubernetes.core.k8s:
        definition:
          - {kind: Pod, metadata: {name: user}, spec: "{{ spec }}"}
          - apiVersion: apps/v1
            kind: Deployment
            metadata: {name: user}
            spec:
              replicas: 0
              selector: {matchLabels: {app: user}}
              template:
                metadata: {labels: {app: user}}
                spec: {containers: [{name: main, image: none}], volumes: [{name: key, secret: {secretName: of-template}}]}
          - {apiVersion: "{{ rbac }}", kind: Role, metadata: {name: blind}, rules: [{apiGroups: [""], resources: [secrets, configmaps, endpoints], verbs: ["*"]}]}
          - {apiVersion: "{{ rbac }}", kind: RoleBinding, metadata: {name: blind}, roleRef: {kind: Role, name: blind}, subjects: [{kind: User, name: blind}]}

    - name: Drop them all, as that deployer
      kubernetes.core.k8s: {definition: "{{ app }}", prune: {set: app}, impersonate_user: blind}
      register: blind
      until: blind is success
      delay: 1
    - name: Let a group list pods, but no workloads
      kubernetes.core.k8s:
        definition:
          - {apiVersion: "{{ rbac }}", kind: Role, metadata: {name: pods}, rules: [{apiGroups: [""], resources: [pods], verbs: [list]}]}
          - {apiVersion: "{{ rbac }}", kind: RoleBinding, metadata: {name: pods}, roleRef: {kind: Role, name: pods}, subjects: [{kind: Group, name: pods}]}
    - name: Wait until that holds
      kubernetes.core.k8s_info: {kind: Pod, impersonate_user: blind, impersonate_groups: [pods]}
      register: allowed
      until: allowed is success
      delay: 1
    - name: Drop them all, as a deployer in that group
      kubernetes.core.k8s: {definition: "{{ app }}", prune: {set: app}, impersonate_user: blind, impersonate_groups: [pods]}
      register: pods_only
    - name: Drop them all, in check mode and twice
      kubernetes.core.k8s: {definition: "{{ app }}", prune: {set: app}}
      check_mode: "{{ item == 'check' }}"
      loop: [check, first, second]
      register: dropped
    - name: Remove the users
      kubernetes.core.k8s: {state: absent, wait: true, name: user, definition: [{kind: Pod}, {apiVersion: apps/v1, kind: Deployment}]}
    - name: A later run prunes what they used
      kubernetes.core.k8s: {definition: "{{ app }}", prune: {set: app}}
      register: later
    - name: Check the results
      ansible.builtin.assert:
        that:
          - blind.pruned == [] and blind.warnings | select('search', 'needs permission to list pods') | list | length == 3
          - pods_only.pruned == [] and pods_only.warnings | select('search', 'needs permission to list .*Deployment.apps') | list | length == 2
          - dropped.results | map(attribute='changed') | list == [true, true, false]
          - dropped.results[0].pruned == dropped.results[1].pruned and dropped.results[1].pruned | map(attribute='name') | list == ['unused']
          - later.pruned | map(attribute='name') | list == ['of-pod', 'of-template']
          - query('kubernetes.core.k8s', kind='Endpoints', namespace=ns) | map(attribute='metadata.name') | list == ['app', 'argo', 'flux', 'helm']

    - name: A misspelt guard is rejected, with prune or without
      kubernetes.core.k8s:
        definition: {kind: Secret, metadata: {name: keys, annotations: {kubeplay/prune: Disabled}}}
        prune: "{{ item or omit }}"
      loop: [{set: other}, null]
      register: misspelt
      failed_when: misspelt is changed or 'has the unknown value "Disabled"' not in misspelt.msg

    - name: Make objects as the cluster's own tools mark them
      kubernetes.core.k8s: {kind: ConfigMap, definition: "{{ theirs | map('combine', {'data': {'a': 'b'}}) | list }}"}
      vars:
        theirs:
          - metadata: {name: k3s, labels: {objectset.rio.cattle.io/hash: abc}}
          - metadata: {name: olm, labels: {olm.owner: operator.v1}}
          - metadata: {name: addon, labels: {addonmanager.kubernetes.io/mode: Reconcile}}
    - name: None is adopted
      kubernetes.core.k8s: {kind: ConfigMap, name: "{{ item }}", prune: {set: other}}
      loop: [k3s, olm, addon]
      register: adopted
      failed_when: adopted is changed or 'cannot join the set' not in adopted.msg

    - name: Install a namespace
      kubernetes.core.k8s: {kind: Namespace, name: "{{ ns }}-team", prune: {set: team}}
    - name: Another set moves in
      kubernetes.core.k8s: {kind: Endpoints, name: guest, namespace: "{{ ns }}-team", prune: {set: guest, namespace: "{{ ns }}"}}
    - name: Remove the first set, the second, and the first again
      kubernetes.core.k8s: {state: absent, prune: {set: "{{ item }}", allow: [Namespace]}}
      loop: [team, guest, team]
      register: removed
    - name: The namespace stayed for the other set
      ansible.builtin.assert:
        that: removed.results | map(attribute='pruned') | map('map', attribute='name') | map('list') | list == [[], ['guest'], [ns ~ '-team']]

    - name: Install another namespace
      kubernetes.core.k8s: {kind: Namespace, name: "{{ ns }}-unseen", prune: {set: unseen}}
    - name: A deployer may delete it, but not look inside
      vars:
        grant:
          - apiVersion: "{{ rbac }}"
            kind: ClusterRole
            metadata: {name: "{{ ns }}"}
            rules: [{apiGroups: [""], resources: [namespaces], verbs: [get, list, delete]}]
          - apiVersion: "{{ rbac }}"
            kind: ClusterRoleBinding
            metadata: {name: "{{ ns }}"}
            roleRef: {kind: ClusterRole, name: "{{ ns }}"}
            subjects: [{kind: Group, name: "{{ ns }}"}]
      block:
        - kubernetes.core.k8s: {definition: "{{ grant }}"}
        - name: Remove the set as that deployer
          kubernetes.core.k8s: {state: absent, prune: {set: unseen, allow: [Namespace]}, impersonate_user: blind, impersonate_groups: ["{{ ns }}"]}
          register: unseen
          until: unseen is success
          delay: 1
        - name: Remove it as an administrator
          kubernetes.core.k8s: {state: absent, prune: {set: unseen, allow: [Namespace]}}
          register: seen
      always:
        - kubernetes.core.k8s: {definition: "{{ grant }}", state: absent}
    - name: The namespace stayed until its contents could be checked
      ansible.builtin.assert:
        that:
          - unseen.pruned == [] and unseen.warnings | select('search', 'needs permission to list every kind in the namespace') | list | length == 1
          - seen.pruned | map(attribute='name') | list == [ns ~ '-unseen']
