//go:build integration

package openshift

import (
	"testing"

	"kubeplay/tests/rig/e2e"
)

func TestCheckRunSeesWhatOpenShiftModulesWouldDo(t *testing.T) {
	t.Parallel()
	e2e.Play{
		Env:  map[string]string{"KUBECONFIG": e2e.OpenShift(t).Kubeconfig},
		Args: []string{"--check"},
		Text: `
- hosts: localhost
  gather_facts: false
  module_defaults:
    group/community.okd.okd: {namespace: "{{ ns }}"}
  vars:
    instance:
      apiVersion: template.openshift.io/v1
      kind: TemplateInstance
      metadata: {name: old}
      status: {objects: [{ref: {apiVersion: v1, kind: Route, name: a}}]}
  tasks:
    - community.okd.k8s: "{{ item }}"
      check_mode: false
      loop:
        - definition:
            - {apiVersion: v1, kind: ConfigMap, metadata: {name: registries}, data: {images: '{"registry.test/shop/web:1": one}'}}
            - {apiVersion: build.openshift.io/v1, kind: Build, metadata: {name: web-1}, spec: {strategy: {}}}
            - "{{ instance }}"
        - {definition: "{{ instance }}", subresource: status}
    - community.okd.openshift_import_image: "{{ item }}"
      loop:
        - {name: web, source: "registry.test/shop/web:1"}
        - {name: web}
        - {name: web, source: registry.test/shop/web, all: true}
        - {name: "web:1"}
      register: imported
    - community.okd.openshift_build: {build_name: web-1, state: cancelled}
      loop: [1, 2]
      register: cancelled
    - community.okd.openshift_adm_migrate_template_instances:
      loop: [1, 2]
      register: migrated
    - community.okd.k8s: {api_version: project.openshift.io/v1, kind: Project, name: "{{ ns }}-new"}
    - community.okd.openshift_import_image: {namespace: "{{ ns }}-new", name: web, source: "registry.test/shop/web:1"}
      register: early
    - assert:
        that:
          - actions == [['create'], [], ['update'], [], ['update'], [], ['update'], []]
          - early is skipped and early.unknown | length == 1
        fail_msg: The actions are {{ actions }}
      vars:
        results: "{{ imported.results + cancelled.results + migrated.results }}"
        actions: "{{ results | map(attribute='changes') | map('map', attribute='action') | map('list') | list }}"
`,
	}.Pass(t)
}
