//go:build integration

package access

import (
	"fmt"
	"path/filepath"
	"testing"

	"kubeplay/tests/rig/e2e"
	"kubeplay/tests/rig/testenv"
)

func TestKubeconfigModuleConcurrentEdits(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "config")
	e2e.Play{
		Inventory: "fork[0:9] ansible_connection=local",
		Args:      []string{"--forks", "10"},
		Vars:      map[string]any{"file": path, "ns": "default"},
		Text: `
- hosts: all
  gather_facts: false
  tasks:
    - kubernetes.core.kubeconfig: {path: "{{ lookup('env', 'KUBECONFIG') }}", dest: "{{ file }}"}
      run_once: true
      register: copied
    - kubernetes.core.kubeconfig:
        path: "{{ file }}"
        contexts: [{name: "{{ inventory_hostname }}", context: "{{ copied.kubeconfig.contexts[0].context }}"}]
`,
	}.Pass(t)

	kubectl := []string{testenv.Executable("cluster", "kubectl"), "--kubeconfig", path}
	contexts := e2e.Play{Command: kubectl, Args: []string{"config", "get-contexts", "--output", "name"}}.Pass(t)
	for i := range 10 {
		e2e.WantText(t, contexts, fmt.Sprintf("fork%d\n", i))
	}
	e2e.WantText(t, e2e.Play{Command: kubectl, Args: []string{"--context", "fork7", "get", "namespace", "default"}}.Pass(t), "Active")
}

// This playbook is not in tests/playbooks, which are compared with the incumbent, since the incumbent lacks the module.
func TestKubeconfigModuleIsIdempotentAndMasksDiffs(t *testing.T) {
	t.Parallel()
	e2e.Play{File: "../testdata/kubeconfig.yml"}.Pass(t)
}
