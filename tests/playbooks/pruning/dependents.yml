# uncompared
- name: What would take a claim along stays
  hosts: localhost
  gather_facts: false
  module_defaults:
    group/kubernetes.core.k8s: {namespace: "{{ ns }}"}
  vars:
    app: {kind: Endpoints, metadata: {name: app}}
    group: "{{ ns }}.example.com"
    rbac: rbac.authorization.k8s.io/v1
    crd:
      apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      metadata: {name: "databases.{{ group }}"}
      spec:
        group: "{{ group }}"
        scope: Namespaced
        names: {kind: Database, plural: databases}
        versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
  tasks:
    - name: Try it
      block:
        - name: Install the CRD as one set
          kubernetes.core.k8s: {definition: "{{ crd }}", prune: {set: crd}}
        - name: Install a database and its operator's Service as another
          kubernetes.core.k8s:
            prune: {set: app}
            definition:
              - "{{ app }}"
              - {apiVersion: "{{ group }}/v1", kind: Database, metadata: {name: db}}
              - {kind: Service, metadata: {name: operator}, spec: {ports: [{port: 80}]}}
          register: installed
        - name: Make its StatefulSet, as the operator would
          kubernetes.core.k8s:
            definition:
              apiVersion: apps/v1
              kind: StatefulSet
              metadata:
                name: db
                ownerReferences: [{apiVersion: "{{ group }}/v1", kind: Database, name: db, uid: "{{ installed.result.results[1].result.metadata.uid }}"}]
              spec:
                replicas: 0
                selector: {matchLabels: {app: db}}
                template: {metadata: {labels: {app: db}}, spec: {containers: [{name: main, image: none}]}}
          register: workload
        - name: Make that one's claim, and a deployer that cannot list claims
          kubernetes.core.k8s:
            definition:
              - kind: PersistentVolumeClaim
                metadata:
                  name: data
                  ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: db, uid: "{{ workload.result.metadata.uid }}"}]
                spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}
              - apiVersion: "{{ rbac }}"
                kind: Role
                metadata: {name: blind}
                rules: [{apiGroups: ["", "{{ group }}"], resources: [secrets, services, endpoints, databases], verbs: ["*"]}]
              - {apiVersion: "{{ rbac }}", kind: RoleBinding, metadata: {name: blind}, roleRef: {kind: Role, name: blind}, subjects: [{kind: User, name: blind}]}

        - name: Drop the database and the Service, as that deployer
          kubernetes.core.k8s: {definition: "{{ app }}", prune: {set: app}, impersonate_user: blind}
          register: blind
          until: blind is success
          delay: 1
        - name: Drop them as an administrator, in check mode and twice
          kubernetes.core.k8s: {definition: "{{ app }}", prune: {set: app}}
          check_mode: "{{ item == 'check' }}"
          loop: [check, first, second]
          register: dropped
        - name: Drop the CRD
          kubernetes.core.k8s: {state: absent, prune: {set: crd, allow: [CustomResourceDefinition]}}
          register: undefined
        - name: Allow the claim to go
          kubernetes.core.k8s: {definition: "{{ app }}", prune: {set: app, allow: [PersistentVolumeClaim]}}
          register: allowed
      always:
        - kubernetes.core.k8s: {definition: "{{ crd }}", state: absent}
    - name: Check the results
      vars:
        takes_claim: it would take with it PersistentVolumeClaim {{ ns }}/data
      ansible.builtin.assert:
        that:
          - blind.pruned == [] and blind.warnings | select('search', 'needs permission to list PersistentVolumeClaim') | list | length == 1
          - dropped.results | map(attribute='pruned') | map('map', attribute='name') | map('list') | list == [['operator'], ['operator'], []]
          - undefined.pruned == [] and undefined.warnings | select('search', takes_claim) | list | length == 1
          - allowed.pruned | map(attribute='name') | list == ['db']
