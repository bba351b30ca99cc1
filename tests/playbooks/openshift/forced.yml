# needs: openshift
- name: A replace keeps the defaults that only a create sets
  hosts: localhost
  gather_facts: false
  tags: ["differs:create-defaults"]
  module_defaults:
    group/community.okd.okd: {namespace: "{{ ns }}"}
  vars:
    build: {apiVersion: build.openshift.io/v1, kind: BuildConfig, spec: {source: {dockerfile: FROM scratch}, strategy: {dockerStrategy: {}}}}
    objects:
      - {apiVersion: route.openshift.io/v1, kind: Route, spec: {to: {kind: Service, name: web}}}
      - apiVersion: apps.openshift.io/v1
        kind: DeploymentConfig
        spec: {replicas: 0, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: "web:1"}]}}}
      - "{{ build }}"
  tasks:
    - name: Write them, again in check mode, and again
      kubernetes.core.k8s: {namespace: "{{ ns }}", name: web, definition: "{{ objects }}", force: true}
      check_mode: "{{ item == 'check' }}"
      loop: [first, check, second]
      register: runs
    - name: Expose a Service twice
      community.okd.openshift_route: {service: shop, port: 80, force: true}
      loop: [first, second]
      register: exposed
    - name: Set a limit, then leave it out twice
      community.okd.k8s: {name: web, definition: "{{ build | combine({'spec': item}, recursive=true) }}", force: true}
      loop: [{failedBuildsHistoryLimit: 1}, {}, {}]
      register: limited
    - name: Only the playbook's own limit went
      ansible.builtin.assert:
        that:
          - runs.results | map(attribute='changed') | list == [true, false, false]
          - exposed.results | map(attribute='changed') | list == [true, false]
          - limited.results | map(attribute='changed') | list == [true, true, false]
          - limited.results[2].result.spec.failedBuildsHistoryLimit is undefined
          - limited.results[2].result.spec.successfulBuildsHistoryLimit == 5
