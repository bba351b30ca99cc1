//go:build integration && !nopods

package setup

import (
	"path/filepath"
	"testing"

	"kubeplay/tests/rig/e2e"
)

func TestInstallDuringRunBreaksNoLaterTask(t *testing.T) {
	t.Parallel()
	collections := t.TempDir()
	install := []string{e2e.Installed(t).Binary, "install", "--collections-path", collections}
	e2e.Play{Command: install}.Pass(t)
	project := e2e.WriteTree(t, map[string]string{
		"charts/shop/Chart.yaml":         "{apiVersion: v2, name: shop, version: 1.0.0}",
		"charts/shop/values.yaml":        "{}",
		"charts/shop/templates/map.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: '{{ .Release.Name }}'}}",
		"kustomization.yaml":             "helmCharts: [{name: shop, releaseName: inflated}]",
	})
	e2e.Play{
		Env:  map[string]string{"ANSIBLE_COLLECTIONS_PATH": collections},
		Vars: map[string]any{"install": install, "project": project, "chart": filepath.Join(project, "charts", "shop")},
		Text: `
- hosts: localhost
  gather_facts: false
  tasks:
    - kubeplay.core.k8s:
        namespace: "{{ ns }}"
        wait: true
        definition:
          kind: Pod
          metadata: {name: web}
          spec: {terminationGracePeriodSeconds: 0, containers: [{name: web, image: "registry.test/busybox:1"}]}
    - ansible.builtin.command: {argv: "{{ install }}"}
    - kubeplay.core.helm: {name: shop, namespace: "{{ ns }}", chart_ref: "{{ chart }}"}
    - kubeplay.core.helm_plugin_info:
    - kubeplay.core.k8s_port_forward: {pod: web, port: 80, namespace: "{{ ns }}"}
    - ansible.builtin.assert:
        that: "'name: inflated' in lookup('kubeplay.core.kustomize', dir=project, enable_helm=true)"
`}.Pass(t)
}
