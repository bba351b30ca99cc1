//go:build integration

package openshift

import (
	"testing"

	"kubeplay/tests/rig/e2e"
	"kubeplay/tests/rig/testenv"
)

func TestMigrateTemplateInstancesAgreesWithOc(t *testing.T) {
	t.Parallel()
	e2e.Play{
		Env:  map[string]string{"KUBECONFIG": e2e.OpenShift(t).Kubeconfig},
		Vars: map[string]any{"oc": testenv.Executable("oc", "oc")},
		Text: `
- hosts: localhost
  gather_facts: false
  module_defaults:
    group/community.okd.okd: {namespace: "{{ ns }}"}
    community.okd.k8s:
      definition:
        apiVersion: template.openshift.io/v1
        kind: TemplateInstance
        status:
          objects:
            - ref: {apiVersion: v1, kind: Route, name: a}
            - ref: {apiVersion: v1, kind: Build, name: b}
            - ref: {apiVersion: v1, kind: BuildConfig, name: c}
            - ref: {kind: DeploymentConfig, name: d}
            - ref: {apiVersion: v1, kind: ImageStream, name: e}
            - ref: {apiVersion: serving.knative.dev/v1, kind: Route, name: f}
  tasks:
    - community.okd.k8s: {name: theirs}
    - community.okd.k8s: {name: theirs, subresource: status}
    - command: "{{ oc }} adm migrate template-instances --namespace {{ ns }} --confirm"
    - community.okd.k8s: {name: ours}
    - community.okd.k8s: {name: ours, subresource: status}
    - community.okd.openshift_adm_migrate_template_instances:
      register: migrated
    - kubernetes.core.k8s_info: {api_version: template.openshift.io/v1, kind: TemplateInstance, name: theirs}
      register: theirs
      failed_when: migrated.result | map(attribute='status.objects') | list != [theirs.resources[0].status.objects]
`,
	}.Pass(t)
}
