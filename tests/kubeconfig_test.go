//go:build integration

package tests

import (
	"fmt"
	"path/filepath"
	"testing"

	"kubeplay/tests/rig/testenv"
)

func TestTenForksThatEditOneKubeconfigLoseNothingAndKubectlCanUseIt(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "config")
	play{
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
	}.pass(t)

	kubectl := []string{filepath.Join(testenv.Bin("cluster"), "kubectl"), "--kubeconfig", path}
	contexts := play{Command: kubectl, Args: []string{"config", "get-contexts", "--output", "name"}}.pass(t)
	for i := range 10 {
		wantText(t, contexts, fmt.Sprintf("fork%d\n", i))
	}
	wantText(t, play{Command: kubectl, Args: []string{"--context", "fork7", "get", "namespace", "default"}}.pass(t), "Active")
}

// The playbook is not among those that are compared, since the incumbent lacks the module and cannot load it.
func TestAKubeconfigIsEditedOnceAndItsCredentialsStayOutOfDiffs(t *testing.T) {
	t.Parallel()
	play{File: "testdata/kubeconfig.yml"}.pass(t)
}
