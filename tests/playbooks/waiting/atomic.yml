# needs: pods
# uncompared
- name: An atomic task goes back to a release that is ready
  hosts: localhost
  gather_facts: false
  vars_files: [vars/pods.yml]
  module_defaults:
    group/kubernetes.core.k8s: {namespace: "{{ ns }}"}
  vars:
    # Each of these loops has one item for client-side apply, and one for server-side apply.
    managers: [client, server]
    app: "{{ item }}"
    options: "{{ {'atomic': true, 'apply': true, 'parallel': true, 'strict': true, 'definition': release} | combine(manager) }}"
    manager: "{{ {'server_side_apply': {'field_manager': 'shop'}} if item == 'server' else {} }}"
    container: "{{ (sleeps if version == 'good' else crashes) | combine({'envFrom': [{'configMapRef': {'name': app ~ '-' ~ version}}]}) }}"
    release:
      - {kind: ConfigMap, metadata: {name: "{{ app }}-{{ version }}"}}
      - {apiVersion: apps/v1, kind: Deployment, metadata: {name: "{{ app }}"}, spec: "{{ workload_spec }}"}
      - {apiVersion: apps/v1, kind: StatefulSet, metadata: {name: "{{ app }}"}, spec: "{{ workload_spec }}"}
  tasks:
    - name: Release
      kubernetes.core.k8s: "{{ options }}"
      vars: {version: good}
      loop: "{{ managers }}"
      register: r
      failed_when: r is failed or r.rolled_back != [] or r.result.results[1].result.status.readyReplicas != 1

    # The StatefulSet's controller would wait for its crashing pod for ever (helm/helm#11468, helm/helm#8386).
    - name: Release a version that crashes
      kubernetes.core.k8s: "{{ options }}"
      vars: {version: bad}
      loop: "{{ managers }}"
      register: r
      diff: true
      failed_when: >-
        r is not failed or r.changed or r.changes != [] or r.log != 'no database\n'
        or 'Failed waiting on resource' not in r.msg or 'The task was rolled back.' not in r.msg
        or r.rolled_back | map(attribute='kind') | list != ['ConfigMap', 'Deployment', 'StatefulSet']
        or r.rolled_back[0] != {'apiVersion': 'v1', 'kind': 'ConfigMap', 'namespace': ns, 'name': item ~ '-bad'}

    - name: The good version is in place, and ready with no further wait
      kubernetes.core.k8s: "{{ options | combine({'wait_timeout': 0}) }}"
      vars: {version: good}
      loop: "{{ managers }}"
      register: r
      failed_when: r is failed or r is changed

    # The rollback has a timeout of its own, and says when the old state was broken already (helm/helm#8675, helm/helm#9633).
    - name: Apply a Deployment that never becomes ready
      kubernetes.core.k8s: {kind: Deployment, name: broken, apply: true, definition: {spec: "{{ workload_spec }}"}}
      vars: {app: broken, container: "{{ unpullable }}"}
    - name: Fail to repair it
      kubernetes.core.k8s: {kind: Deployment, name: broken, atomic: true, wait_timeout: 1, definition: {spec: {minReadySeconds: 1}}}
      register: r
      failed_when: >-
        r is not failed or r.rolled_back | length != 1
        or 'rolled back, but the old state is not ready' not in r.msg or 'not ready before the task either' not in r.msg

    - name: Options with which nothing could be rolled back are rejected
      kubernetes.core.k8s: "{{ {'kind': 'ConfigMap', 'name': 'never', 'atomic': true} | combine(item) }}"
      loop: [{recreate: true}, {continue_on_error: true}, {state: absent}, {subresource: status}]
      register: r
      failed_when: r is changed or ('atomic cannot be combined with ' ~ item | first) not in r.msg | default('')
