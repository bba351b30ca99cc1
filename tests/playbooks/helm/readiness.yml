# since: 1.25
- name: A wait is Helm 3's
  hosts: localhost
  gather_facts: false
  vars_files: [vars/objects.yml]
  vars:
    balancer: "{apiVersion: v1, kind: Service, metadata: {name: front}, spec: {type: LoadBalancer, allocateLoadBalancerNodePorts: false, ports: [{port: 80}]}}"
    job: >-
      {apiVersion: batch/v1, kind: Job, metadata: {name: later},
      spec: {suspend: true, template: {spec: {restartPolicy: Never, containers: [{name: work, image: none}]}}}}
    unready: "{{ lamp | combine({'status': {'conditions': [{'type': 'Ready', 'status': 'False'}]}}) | to_json }}"
    lingering: "{apiVersion: v1, kind: ConfigMap, metadata: {name: hook, finalizers: [example.test/hold], annotations: {helm.sh/hook: 'pre-install,pre-upgrade'}}}"
  module_defaults:
    kubernetes.core.helm: {namespace: "{{ ns }}", chart_ref: "{{ given }}"}
    group/kubernetes.core.k8s: {namespace: "{{ ns }}"}
  tags: ["differs:helm-result", "differs:helm-failed"]
  tasks:
    - name: Make a custom kind, and a role that may watch nothing
      kubernetes.core.k8s:
        definition:
          - "{{ lamps }}"
          - kind: Role
            metadata: {name: helm}
            rules:
              - {apiGroups: ["", apps, batch, "{{ group }}"], resources: [configmaps, deployments, jobs, lamps], verbs: [get, create]}
              - {apiGroups: [apps], resources: [replicasets], verbs: [list]}
              - {apiGroups: [""], resources: [secrets], verbs: [list, create, update]}
          - {kind: RoleBinding, metadata: {name: helm}, roleRef: {kind: Role, name: helm}, subjects: [{kind: User, name: "{{ ns }}"}]}

    - name: It passes over a Job and a custom resource, with those rights
      kubernetes.core.helm: {name: other, wait: true, timeout: 2m, values: {objects: ["{{ job }}", "{{ unready }}", "{{ untidy }}", "{{ settings }}"]}}
      environment: {HELM_KUBEASUSER: "{{ ns }}"}
      register: passed
      # The role may take a moment to apply.
      until: passed is succeeded or 'cannot list resource' not in passed.msg
      retries: 10
      delay: 1
    - name: It waits for a load balancer's address
      kubernetes.core.helm: {name: front, wait: true, timeout: 2s, values: {objects: ["{{ balancer }}"]}}
      register: late
      failed_when: "'context deadline exceeded: Service front is not ready' not in late.msg"

    - name: Install a hook that is slow to go
      kubernetes.core.helm: {name: hooked, values: {objects: ["{{ lingering }}"]}}
    - name: An upgrade waits for it, even without wait
      kubernetes.core.helm: {name: hooked, timeout: 2s, values: {objects: ["{{ lingering }}"], colour: blue}}
      register: held
      failed_when: "'ConfigMap hook still exists' not in held.msg"
    - name: Let the hook go
      kubernetes.core.k8s: {kind: ConfigMap, name: hook, state: patched, merge_type: [merge], definition: {metadata: {finalizers: null}}}
    - name: Remove the CRD
      kubernetes.core.k8s: {definition: "{{ lamps }}", state: absent}
