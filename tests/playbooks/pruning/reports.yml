# uncompared
# since: 1.30
- name: What went wrong in the pruning of other tools
  hosts: localhost
  gather_facts: false
  module_defaults:
    group/kubernetes.core.k8s: {namespace: "{{ ns }}"}
  vars:
    group: "{{ ns }}.example.com"
    admission: admissionregistration.k8s.io/v1
    rbac: rbac.authorization.k8s.io/v1
    names: "{{ outcome.pruned | map(attribute='name') | list }}"
    workload:
      replicas: 1
      selector: {matchLabels: {app: web}}
      template: {metadata: {labels: {app: web}}, spec: {nodeSelector: {node: none}, containers: [{name: main, image: none}]}}
    policy:
      - apiVersion: "{{ admission }}"
        kind: ValidatingAdmissionPolicy
        metadata: {name: "{{ ns }}"}
        spec:
          matchConstraints:
            namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: "{{ ns }}"}}
            resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [DELETE], resources: [configmaps], resourceNames: [denied]}]
          validations: [{expression: "false", message: it is precious}]
      - apiVersion: "{{ admission }}"
        kind: ValidatingAdmissionPolicyBinding
        metadata: {name: "{{ ns }}"}
        spec: {policyName: "{{ ns }}", validationActions: [Deny]}
    crd:
      apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      metadata: {name: "lamps.{{ group }}"}
      spec:
        group: "{{ group }}"
        scope: Namespaced
        names: {kind: Lamp, plural: lamps}
        versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
  tasks:
    - name: An object that moves to another set is not lost (fluxcd/kustomize-controller#339)
      vars: {base: &base {kind: ConfigMap, metadata: {name: base}}, moving: {kind: ConfigMap, metadata: {name: moving}}}
      block:
        - kubernetes.core.k8s: {definition: [*base, "{{ moving }}"], prune: {set: app}}
        - kubernetes.core.k8s: {definition: "{{ moving }}", prune: {set: next}}
          register: outcome
          failed_when: "'To move it, first remove its label' not in outcome.msg"
        - kubernetes.core.k8s: {kind: ConfigMap, name: moving, definition: {metadata: {labels: {applyset.kubernetes.io/part-of: null}}}}
        - kubernetes.core.k8s: {definition: "{{ moving }}", prune: {set: next}}
        - kubernetes.core.k8s: {definition: *base, prune: {set: app}}
          register: outcome
          failed_when: outcome is failed or outcome is changed

    - name: Runs without prune in between do no harm (fluxcd/kustomize-controller#375)
      vars: {both: [*base, {kind: ConfigMap, metadata: {name: paused}}]}
      block:
        - kubernetes.core.k8s: {definition: "{{ both }}", apply: true, prune: {set: app}}
        - kubernetes.core.k8s: {definition: "{{ both }}", apply: true}
        - kubernetes.core.k8s: {definition: *base, apply: true, prune: {set: app}}
          register: outcome
          failed_when: names != ['paused']

    - name: A delete that admission denies fails the preview and the run, and is tried again (fluxcd/flux2#4911)
      block:
        - kubernetes.core.k8s: {definition: [*base, {kind: ConfigMap, metadata: {name: denied}}], prune: {set: app}}
        - kubernetes.core.k8s: {definition: "{{ policy }}"}
        - kubernetes.core.k8s: {definition: *base, prune: {set: app}}
          check_mode: true
          register: outcome
          failed_when: false
          until: "'it is precious' in outcome.msg | default('')"
          retries: 30
          delay: 1
        - kubernetes.core.k8s: {definition: *base, prune: {set: app}}
          register: outcome
          failed_when: "'it is precious' not in outcome.msg"
      always:
        - kubernetes.core.k8s: {definition: "{{ policy }}", state: absent}
    - kubernetes.core.k8s: {definition: *base, prune: {set: app}}
      register: outcome
      until: outcome is success and names == ['denied']
      retries: 30
      delay: 1

    - name: The last object of a namespace goes, and so may one that is terminating (kubernetes/kubectl#555, kubernetes/kubernetes#89254)
      vars:
        other: {kind: Namespace, metadata: {name: "{{ ns }}-other"}}
        last: {kind: ConfigMap, metadata: {name: last, namespace: "{{ ns }}-other"}}
      block:
        - kubernetes.core.k8s: {definition: [*base, "{{ other }}", "{{ last }}"], prune: {set: app}}
        - kubernetes.core.k8s: {definition: [*base, "{{ other }}"], prune: {set: app}}
          register: outcome
          failed_when: names != ['last']
        - kubernetes.core.k8s: {definition: "{{ other }}", state: absent}
        - kubernetes.core.k8s: {definition: *base, prune: {set: app, allow: [Namespace]}}
          register: outcome
          failed_when: outcome is failed or outcome is changed

    - name: Another default namespace prunes nothing (kubernetes/kubernetes#87756)
      kubernetes.core.k8s: {definition: *base, namespace: default, prune: {set: app, namespace: "{{ ns }}"}}
      register: outcome
      failed_when: outcome is changed or 'defines none of the members' not in outcome.msg

    - name: A workload's pods are no members, and Orphan leaves them (kubernetes/kubernetes#33075, argoproj/argo-cd#13518)
      vars: {both: [*base, {apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: web}, spec: "{{ workload }}"}]}
      block:
        - kubernetes.core.k8s: {definition: "{{ both }}", prune: {set: app}}
        - kubernetes.core.k8s_info: {kind: Pod, wait_count: 1, wait_for: "jsonpath={.metadata.name}"}
        - kubernetes.core.k8s: {definition: "{{ both }}", prune: {set: app}}
          register: outcome
          failed_when: outcome is failed or outcome is changed
        - kubernetes.core.k8s: {definition: *base, prune: {set: app}, wait: true, delete_options: {propagationPolicy: Orphan}}
          register: outcome
          failed_when: outcome is failed or names != ['web'] or query('kubernetes.core.k8s', kind='Pod', namespace=ns) | length != 1

    - name: An operator outlasts its objects' finalizers (controlplaneio-fluxcd/flux-operator#84), and a CRD may go first (fluxcd/kustomize-controller#90)
      vars:
        operator: {kind: ServiceAccount, metadata: {name: operator}}
        lamp: {apiVersion: "{{ group }}/v1", kind: Lamp, metadata: {name: lamp, finalizers: [example.com/slow]}}
        plain: {apiVersion: "{{ group }}/v1", kind: Lamp, metadata: {name: plain}}
      block:
        - kubernetes.core.k8s: {definition: ["{{ crd }}", "{{ operator }}", "{{ lamp }}"], prune: {set: operator}}
        - kubernetes.core.k8s: {state: absent, wait: true, wait_timeout: 1, prune: {set: operator}}
          register: outcome
          failed_when: names != ['lamp'] or 'example.com/slow' not in outcome.msg
        - kubernetes.core.k8s: {definition: "{{ lamp | combine({'metadata': {'name': 'lamp', 'finalizers': none}}) }}", state: patched}
        - kubernetes.core.k8s: {definition: ["{{ crd }}", "{{ operator }}", "{{ plain }}"], prune: {set: operator}}
      always:
        - kubernetes.core.k8s: {definition: "{{ crd }}", state: absent, wait: true}
    - kubernetes.core.k8s: {state: absent, prune: {set: operator}}
      register: outcome
      failed_when: outcome is failed or names != ['operator'] or query('kubernetes.core.k8s', kind='Secret', namespace=ns, resource_name='operator') != []

    - name: A deployer can remove the set that holds its own account (carvel-dev/kapp#579)
      vars:
        # Without `host`, the kubeconfig's certificate would be sent too, and the server prefers it.
        server: "{{ (lookup('file', lookup('env', 'KUBECONFIG')) | from_yaml).clusters[0].cluster.server }}"
      block:
        - kubernetes.core.k8s:
            prune: {set: own}
            definition:
              - {kind: ServiceAccount, metadata: {name: deployer}}
              - {kind: ConfigMap, metadata: {name: settings}}
              - {kind: LimitRange, metadata: {name: limits}}
              - apiVersion: "{{ rbac }}"
                kind: RoleBinding
                metadata: {name: deployer}
                roleRef: {kind: ClusterRole, name: cluster-admin}
                subjects: [{kind: ServiceAccount, name: deployer}]
        - kubeplay.core.k8s_token: {name: deployer, namespace: "{{ ns }}"}
          register: login
        - kubernetes.core.k8s_info: {kind: LimitRange, host: "{{ server }}", validate_certs: false, api_key: "{{ login.token }}"}
          register: allowed
          until: allowed is success
          delay: 1
        - kubernetes.core.k8s: {state: absent, wait: true, host: "{{ server }}", validate_certs: false, api_key: "{{ login.token }}", prune: {set: own}}
          register: outcome
          failed_when: outcome is failed or names | sort != ['deployer', 'deployer', 'limits', 'settings']
