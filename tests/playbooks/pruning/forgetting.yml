# uncompared
- name: A set forgets nothing
  hosts: localhost
  gather_facts: false
  module_defaults:
    group/kubernetes.core.k8s: {namespace: "{{ ns }}"}
  vars:
    app: {kind: Endpoints, metadata: {name: app}}
    group: "{{ ns }}.example.com"
    crd:
      apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      metadata: {name: "lamps.{{ group }}"}
      spec:
        group: "{{ group }}"
        scope: Namespaced
        names: {kind: Lamp, plural: lamps}
        versions: [{name: v1, served: "{{ served }}", storage: true, schema: {openAPIV3Schema: {type: object}}}]
    rbac: rbac.authorization.k8s.io/v1
    deployer: [{kind: User, name: deployer}]
  tasks:
    - name: A kind that is not served for a while
      block:
        - kubernetes.core.k8s: {definition: "{{ crd }}"}
          vars: {served: true}
        - kubernetes.core.k8s: {definition: ["{{ app }}", {apiVersion: "{{ group }}/v1", kind: Lamp, metadata: {name: old}}], prune: {set: lamps}}
        - kubernetes.core.k8s: {definition: "{{ crd }}"}
          vars: {served: false}
        - name: Wait until it is not
          kubernetes.core.k8s_info: {api_version: "{{ group }}/v1", kind: Lamp}
          register: lamps
          failed_when: false
          until: not lamps.api_found | default(true)
          retries: 30
          delay: 1
        - kubernetes.core.k8s: {definition: "{{ app }}", prune: {set: lamps}}
          register: unserved
        - kubernetes.core.k8s: {definition: "{{ crd }}"}
          vars: {served: true}
        - kubernetes.core.k8s: {definition: "{{ app }}", prune: {set: lamps}}
          register: served_again
        - ansible.builtin.assert:
            that: [unserved is not changed, "served_again.pruned | map(attribute='name') | list == ['old']"]
      always:
        - kubernetes.core.k8s: {definition: "{{ crd }}", state: absent}
          vars: {served: true}

    - name: Lose the parent
      kubernetes.core.k8s: {kind: Secret, name: lamps, state: absent}
    - name: Removing the set fails
      kubernetes.core.k8s: {state: absent, prune: {set: lamps}}
      register: orphaned
      failed_when: "orphaned is changed or 'Remaining: Endpoints ' ~ ns ~ '/app' not in orphaned.msg"
    - name: Apply it once more
      kubernetes.core.k8s: {definition: "{{ app }}", prune: {set: lamps}}
    - name: Remove it, twice
      kubernetes.core.k8s: {state: absent, prune: {set: lamps}}
      loop: [true, false]
      register: removed
      failed_when: removed is failed or removed.changed != item

    - name: Let a deployer manage sets and permissions
      kubernetes.core.k8s:
        definition:
          - apiVersion: "{{ rbac }}"
            kind: Role
            metadata: {name: base}
            rules: [{apiGroups: ["", rbac.authorization.k8s.io], resources: [secrets, roles, rolebindings], verbs: ["*"]}]
          - {apiVersion: "{{ rbac }}", kind: RoleBinding, metadata: {name: base}, roleRef: {kind: Role, name: base}, subjects: "{{ deployer }}"}
    - name: Install a set that gives it the permission to delete another member
      kubernetes.core.k8s:
        prune: {set: own}
        definition:
          - {apiVersion: "{{ rbac }}", kind: Role, metadata: {name: own}, rules: [{apiGroups: [""], resources: [limitranges, serviceaccounts], verbs: ["*"]}]}
          - {apiVersion: "{{ rbac }}", kind: RoleBinding, metadata: {name: own}, roleRef: {kind: Role, name: own}, subjects: "{{ deployer }}"}
          - {kind: LimitRange, metadata: {name: own}}
          - {kind: ServiceAccount, metadata: {name: own}}
    - name: Wait until that holds
      kubernetes.core.k8s_info: {kind: LimitRange, impersonate_user: deployer}
      register: allowed
      until: allowed is success
      delay: 1
    - name: Remove the set as the deployer
      kubernetes.core.k8s: {state: absent, wait: true, impersonate_user: deployer, prune: {set: own}}
      register: own
      failed_when: own is failed or own.pruned | length != 4

    - name: Install a Service with a node port
      kubernetes.core.k8s:
        definition: ["{{ app }}", {kind: Service, metadata: {name: old-front}, spec: {type: NodePort, ports: [{port: 80}]}}]
        prune: {set: front}
      register: front
    - name: Its rename fails, and names the old one
      kubernetes.core.k8s:
        definition: ["{{ app }}", {kind: Service, metadata: {name: new-front}, spec: {type: NodePort, ports: "{{ front.result.results[1].result.spec.ports }}"}}]
        prune: {set: front}
      register: renamed
      failed_when: "'already allocated' not in renamed.msg or 'No longer defined: Service ' ~ ns ~ '/old-front' not in renamed.msg"

    - name: Apply a Job that has no labels, in check mode and twice, in each way
      kubernetes.core.k8s:
        apply: "{{ item[0] != 'merge' }}"
        server_side_apply: "{{ {'field_manager': 'test'} if item[0] == 'server' else omit }}"
        prune: {set: "job-{{ item[0] }}"}
        definition:
          apiVersion: batch/v1
          kind: Job
          metadata: {name: "{{ item[0] }}"}
          spec:
            parallelism: 0
            template: {metadata: {labels: {app: shop}}, spec: {restartPolicy: Never, containers: [{name: main, image: none}]}}
      check_mode: "{{ item[1] == 'check' }}"
      loop: "{{ ['merge', 'client', 'server'] | product(['check', 'first', 'second']) | list }}"
      register: job
      failed_when: >-
        job is failed or job.changed != (item[1] != 'second')
        or job.result.metadata.labels.app != 'shop' or job.result.metadata.labels['job-name'] != item[0]
