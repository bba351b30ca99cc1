# needs: openshift
# smoke
- name: A project is requested, and a trigger's image is left alone
  hosts: localhost
  gather_facts: false
  collections: [community.okd]
  vars:
    project: "{{ ns }}-project"
    template:
      metadata: {labels: {app: web}}
      spec: {containers: [{name: owned, image: "placeholder:1"}, {name: free, image: "free:1"}]}
    workloads:
      - apiVersion: apps.openshift.io/v1
        kind: DeploymentConfig
        metadata: {name: web}
        spec:
          template: "{{ template }}"
          triggers:
            - type: ImageChange
              imageChangeParams: {automatic: true, containerNames: [owned], from: {kind: ImageStreamTag, name: "web:latest"}}
      - apiVersion: apps/v1
        kind: Deployment
        metadata:
          name: web
          annotations:
            image.openshift.io/triggers: >-
              {{ [{'from': {'kind': 'ImageStreamTag', 'name': 'web:latest'},
                   'fieldPath': 'spec.template.spec.containers[?(@.name=="owned")].image'}] | to_json }}
        spec: {replicas: 0, selector: {matchLabels: {app: web}}, template: "{{ template }}"}
  tasks:
    - name: A plain user cannot have a project with labels
      community.okd.k8s:
        impersonate_user: dev
        impersonate_groups: &oauth ["system:authenticated:oauth"]
        definition: {apiVersion: project.openshift.io/v1, kind: Project, metadata: {name: "{{ project }}", labels: {team: shop}}}
      register: labelled
      failed_when: labelled is changed or 'only an administrator' not in labelled.msg | default('')
      tags: ["differs:project"]
    - name: Request a project as a plain user, in check mode, then twice
      community.okd.k8s: {api_version: project.openshift.io/v1, kind: Project, name: "{{ project }}", impersonate_user: dev, impersonate_groups: *oauth}
      check_mode: "{{ item == 'check' }}"
      loop: [check, first, second]
      register: requested
      tags: ["differs:project"]
    - name: Request it again, by the short name
      k8s: {api_version: project.openshift.io/v1, kind: ProjectRequest, name: "{{ project }}", impersonate_user: dev, impersonate_groups: *oauth}  # noqa: fqcn
      register: again
      tags: ["differs:project"]
    - name: Request it as someone else
      community.okd.k8s: {api_version: project.openshift.io/v1, kind: Project, name: "{{ project }}", impersonate_user: other, impersonate_groups: *oauth}
      register: taken
      failed_when: "'already exists' not in taken.msg"
      tags: ["differs:project"]
    - name: Delete it
      community.okd.k8s: {state: absent, api_version: project.openshift.io/v1, kind: Project, name: "{{ project }}"}
      register: deleted
      tags: ["differs:project"]
    - name: It was made once
      ansible.builtin.assert:
        that:
          - requested.results | map(attribute='changed') | list == [true, true, false]
          - requested.results[1].method == 'create' and requested.results[1].result.metadata.annotations['openshift.io/requester'] == 'dev'
          - again is not changed and deleted is changed

    - name: Deploy
      community.okd.k8s: {namespace: "{{ ns }}", definition: "{{ workloads }}"}
    - name: Set the images as the triggers would
      kubernetes.core.k8s_json_patch:
        namespace: "{{ ns }}"
        api_version: "{{ item.apiVersion }}"
        kind: "{{ item.kind }}"
        name: web
        patch: [{op: replace, path: /spec/template/spec/containers/0/image, value: "web@sha256:1"}]
      loop: "{{ workloads }}"
    - name: Deploy again, merging and replacing
      community.okd.k8s: {namespace: "{{ ns }}", definition: "{{ workloads }}", force: "{{ item }}"}
      loop: [false, true]
      register: rerun
      tags: ["differs:triggers"]
    - name: Apply another free image, twice
      community.okd.k8s: {namespace: "{{ ns }}", apply: true, definition: "{{ workloads | to_json | replace('free:1', 'free:2') | from_json }}"}
      diff: true
      loop: [1, 2]
      register: applied
      tags: ["differs:triggers"]
    - name: Only the free image moved
      ansible.builtin.assert:
        that:
          - rerun is not changed
          - applied.results | map(attribute='changed') | list == [true, false]
          - >-
            applied.results[1].result.results | map(attribute='result.spec.template.spec.containers') | flatten
            | map(attribute='image') | list == ['web@sha256:1', 'free:2'] * 2

- name: Defaults for one module named k8s do not reach the other
  hosts: localhost
  gather_facts: false
  module_defaults:
    group/kubernetes.core.k8s: {namespace: "{{ ns }}"}
    group/community.okd.okd: {api_version: rbac.authorization.k8s.io/v1}
    community.okd.k8s: {name: from-okd}
    kubernetes.core.k8s: {generate_name: from-core-}
  tags: ["differs:okd-defaults"]
  tasks:
    - name: Write with the one, which both groups reach
      community.okd.k8s: {kind: Role}
      register: okd
    - name: Write with the other, which only its own group reaches
      kubernetes.core.k8s: {kind: ConfigMap}
      register: core
    - name: Read through both groups
      kubernetes.core.k8s_info: {kind: Role}
      register: found
    - name: Each got its own
      ansible.builtin.assert:
        that:
          - okd.result.metadata.name == 'from-okd' and okd.result.metadata.generateName is undefined
          - core.result.metadata.name is match('from-core-') and core.result.apiVersion == 'v1'
          - okd.result.metadata.namespace == core.result.metadata.namespace == ns
          - found.resources | map(attribute='metadata.name') | list == ['from-okd']
