//go:build integration

package objects

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"kubeplay/tests/rig/e2e"
	"kubeplay/tests/rig/testenv"
)

func TestKustomizeMatchesKubectl(t *testing.T) {
	t.Parallel()
	tools := testenv.Bin("cluster")
	kubectl := filepath.Join(tools, "kubectl")
	script := e2e.TempFile(t, "kustomize", "#!/bin/sh\nprintf '[%s]' \"$@\" \"$A\" \"$C\"")
	if err := os.Chmod(script, 0o700); err != nil {
		t.Fatal(err)
	}
	var cases []map[string]any
	flagsByDir := map[string]string{"base": "", "overlay": "", "ordered": "", "outside": "--load-restrictor LoadRestrictionsNone"}
	for name, flags := range flagsByDir {
		dir := filepath.Join(testenv.Root(), "tests/playbooks/lookups/files", name)
		want, err := exec.CommandContext(t.Context(), kubectl, append([]string{"kustomize", dir}, strings.Fields(flags)...)...).Output()
		if err != nil {
			t.Fatal(err)
		}
		cases = append(cases,
			map[string]any{"want": want, "options": map[string]any{"dir": dir, "opt_dirs": flags}},
			map[string]any{"want": want, "options": map[string]any{"dir": dir, "opt_dirs": strings.Fields(flags), "binary_path": kubectl}})
	}
	for _, options := range []map[string]any{
		{"binary_path": script, "environment": "A=b C='d e'"},
		{"opt_dirs": filepath.Dir(script), "environment": map[string]string{"A": "b", "C": "d e"}},
	} {
		options["dir"] = "a; $b"
		options["enable_helm"] = true
		cases = append(cases, map[string]any{"want": []byte("[build][a; $b][--enable-helm][b][d e]"), "options": options})
	}
	output := e2e.Play{Vars: map[string]any{"cases": cases, "ns": "unused"}, Text: `
- hosts: localhost
  gather_facts: false
  tasks:
    - assert: {that: "lookup('kubernetes.core.kustomize', **item.options) | b64encode == item.want", quiet: true}
      loop: "{{ cases }}"
`}.Pass(t)
	e2e.WantText(t, output, "kustomize: 'commonLabels' is deprecated")
}

func TestLookupsAndFilterExplainBadInput(t *testing.T) {
	t.Parallel()
	cases := []struct{ expression, wantError string }{
		{"query('k8s', kind='Nope')", "v1.Nope by [kind, name, singularName, shortNames] (Check the spelling"},
		{"query('k8s', name='web')", "no Kind specified"},
		{"query('k8s', cluster_info='nodes')", "api_groups"},
		{"query('k8s', kind='Pod', request_timeout=0)", "at least 1 second"},
		{"query('k8s', kind='Pod', context='gone')", "Contexts that exist"},
		{"query('k8s', src='missing.yml')", "Could not find or access"},
		{"query('kubernetes.core.kustomize', dir='/no/such')", "kustomize command failed for /no/such"},
		{"query('kubernetes.core.kustomize', opt_dirs='--output=x')", "unknown flag: --output"},
		{"query('kubernetes.core.kustomize', environment='A')", "environment should be dict"},
		{"query('kubernetes.core.kustomize', binary_path='/no/kustomize')", "no such file"},
		{"dict(kind='Pod', metadata=dict(name='a')) | kubernetes.core.k8s_config_resource_name", "only a ConfigMap or a Secret"},
		{"'text' | kubernetes.core.k8s_config_resource_name", "from_yaml"},
	}
	var text strings.Builder
	text.WriteString("- hosts: localhost\n  gather_facts: false\n  ignore_errors: true\n  tasks:\n")
	for _, c := range cases {
		fmt.Fprintf(&text, "    - debug: {msg: \"{{ %s }}\"}\n", c.expression)
	}
	for _, version := range []string{testenv.Newest, testenv.Oldest} {
		output := e2e.Play{Text: text.String(), Vars: map[string]any{"ns": "unused"}, Ansible: version}.Pass(t)
		e2e.WantText(t, output, fmt.Sprintf("ignored=%d", len(cases)), "no option name")
		for _, c := range cases {
			e2e.WantText(t, output, c.wantError)
		}
	}
}

func TestLookupRunsInControllerProcess(t *testing.T) {
	t.Parallel()
	output := e2e.Play{Vars: map[string]any{"ns": "unused"}, Text: `
- name: Play in {{ lookup('k8s', kind='Namespace', resource_name='default').metadata.name }}
  hosts: localhost
  gather_facts: false
  tasks:
    - k8s_info: {kind: Namespace, name: default}
`}.Pass(t)
	e2e.WantText(t, output, "PLAY [Play in default]", "ok=1")
}

func TestAnsibleDocShowsLookupsAndFilter(t *testing.T) {
	t.Parallel()
	lookups := e2e.Play{Command: []string{"ansible-doc", "-t", "lookup", "kubernetes.core.k8s", "kubernetes.core.kustomize"}}.Pass(t)
	e2e.WantText(t, lookups, "request_timeout", "resource_name='web'", "overlays/staging")
	filter := e2e.Play{Command: []string{"ansible-doc", "-t", "filter", "kubeplay.core.k8s_config_resource_name"}}.Pass(t)
	e2e.WantText(t, filter, "config-map-test-5khcd6g5kk")
}
