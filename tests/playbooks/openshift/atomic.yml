# needs: openshift
# uncompared
- name: An atomic task rolls back OpenShift's kinds
  hosts: localhost
  gather_facts: false
  vars:
    # Each loop has one item for client-side apply, and one for server-side apply.
    managers: [client, server]
    manager: "{{ {'server_side_apply': {'field_manager': 'shop', 'force_conflicts': true}} if item == 'server' else {} }}"
    options: "{{ {'namespace': ns, 'atomic': true, 'apply': true, 'definition': release + extra | default([])} | combine(manager) }}"
    tag: {apiVersion: image.openshift.io/v1, kind: ImageStreamTag, tag: {from: {kind: DockerImage, name: "registry.test/web:{{ v }}"}}}
    release:
      - apiVersion: apps.openshift.io/v1
        kind: DeploymentConfig
        metadata: {name: "{{ item }}"}
        spec: {template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: "web:{{ v }}"}]}}}
      - {apiVersion: route.openshift.io/v1, kind: Route, metadata: {name: "{{ item }}"}, spec: {to: {kind: Service, name: "{{ v }}"}}}
      - {apiVersion: image.openshift.io/v1, kind: ImageStream, metadata: {name: "{{ item }}"}}
      - "{{ tag | combine({'metadata': {'name': item ~ ':latest'}}) }}"
      - "{{ tag | combine({'metadata': {'name': item ~ ':' ~ v}}) }}"
    rejected: [{kind: ConfigMap, metadata: {name: Not_A_Name}}]
  tasks:
    - name: Fail in the first release, whose tags go with their stream
      community.okd.k8s: "{{ options }}"
      vars: {v: bad, extra: "{{ rejected }}"}
      loop: "{{ managers }}"
      register: r
      failed_when: r.changed or r.rolled_back | length != 5 or 'someone else' in r.msg

    # The stand-in records a server-side create as an update, so it takes a second apply to own the fields.
    - name: Release
      community.okd.k8s: "{{ options }}"
      vars: {v: good}
      loop: [client, server, server]

    - name: Fail in the next release
      community.okd.k8s: "{{ options }}"
      vars: {v: bad, extra: "{{ rejected }}"}
      loop: "{{ managers }}"
      register: r
      failed_when: r.changed or r.rolled_back | length != 4 or 'The task was rolled back.' not in r.msg

    - name: The good version is in place
      community.okd.k8s: "{{ options }}"
      vars: {v: good}
      loop: "{{ managers }}"
      register: r
      failed_when: r is failed or r is changed
