# needs: openshift
- name: TemplateInstances get their objects' API groups
  hosts: localhost
  gather_facts: false
  vars:
    instance: {apiVersion: template.openshift.io/v1, kind: TemplateInstance, spec: {template: {metadata: {name: shop}}}}
    old:
      metadata: {name: old}
      status:
        conditions: [{type: Ready, status: "True"}]
        objects:
          - ref: {apiVersion: v1, kind: Secret, name: a}
          - ref: {apiVersion: v1, kind: Route, name: b}
          - ref: {apiVersion: v1, kind: DeploymentConfig, name: c}
          - ref: {apiVersion: v1, kind: BuildConfig, name: d}
          - ref: {kind: Build, name: e}
    current:
      metadata: {name: current}
      status: {objects: [{ref: {apiVersion: serving.knative.dev/v1, kind: Route, name: a}}]}
    versions: [v1, route.openshift.io/v1, apps.openshift.io/v1, build.openshift.io/v1, build.openshift.io/v1]
  module_defaults:
    group/community.okd.okd: {namespace: "{{ ns }}"}
  tasks:
    - name: Make instances
      community.okd.k8s:
        definition: ["{{ instance | combine(old) }}", "{{ instance | combine(current) }}", "{{ instance | combine({'metadata': {'name': 'empty'}}) }}"]
    - name: Give them their objects
      ansible.builtin.include_tasks: files/write-status.yml
      vars:
        path: template.openshift.io/v1/namespaces/{{ ns }}/templateinstances/{{ item.metadata.name }}
        status: "{{ item.status }}"
      loop: ["{{ old }}", "{{ current }}"]
    - name: Migrate in check mode, then twice
      community.okd.openshift_adm_migrate_template_instances: {wait: true, wait_condition: {type: Ready}}
      check_mode: "{{ item == 'check' }}"
      diff: true
      loop: [check, first, second]
      register: runs
      ignore_errors: true
      tags: ["differs:template-instances"]
    - name: Read them
      kubernetes.core.k8s_info: {api_version: template.openshift.io/v1, kind: TemplateInstance}
      register: stored
      tags: ["differs:template-instances"]
    - name: Make one that is not ready
      community.okd.k8s:
        definition: "{{ instance | combine({'metadata': {'name': 'late'}}) }}"
    - name: Give it its objects
      ansible.builtin.include_tasks: files/write-status.yml
      vars:
        path: template.openshift.io/v1/namespaces/{{ ns }}/templateinstances/late
        status: {objects: "{{ old.status.objects }}"}
    - name: Migrate without the right, then with a wait that runs out
      community.okd.openshift_adm_migrate_template_instances:
        impersonate_user: "{{ item or omit }}"
        wait: true
        wait_timeout: 1
        wait_condition: {type: Ready}
      loop: [nobody, ""]
      register: failures
      ignore_errors: true
      tags: ["differs:template-instances"]
    - name: Only the old references moved
      ansible.builtin.assert:
        that:
          - runs is not failed and runs.results | map(attribute='changed') | list == [true, true, false]
          - runs.results | map(attribute='result') | map('length') | list == [1, 1, 0]
          - runs.results[0].result[0].status == runs.results[1].result[0].status == stored.resources[2].status
          - "'apps.openshift.io/v1' in runs.results[0].diff[0].after | string and 'apps.openshift.io/v1' not in runs.results[0].diff[0].before | string"
          - stored.resources[2].status.objects | map(attribute='ref.apiVersion') | list == versions
          - stored.resources[0].status == current.status
          - failures.results[0].reason == 'Forbidden' and failures.results[0] is not changed
          - failures.results[1] is failed and failures.results[1] is changed and failures.results[1].result[0].metadata.name == 'late'
