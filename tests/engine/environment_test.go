//go:build integration

package engine

import (
	"testing"

	"kubeplay/tests/rig/e2e"
	"kubeplay/tests/rig/testenv"
)

// If the tests' Ansible had the Python client or the incumbent, a playbook could pass without using kubeplay.
func TestToolsetsHaveNoPythonClientOrCollections(t *testing.T) {
	t.Parallel()
	const script = `
from importlib.util import find_spec
from ansible.release import __version__
names = ["yaml", "kubernetes", "openshift", "jsonpatch", "kubernetes_validate", "ansible_collections"]
print("ansible-" + __version__, [name for name in names if find_spec(name)])
`
	for _, toolset := range []string{testenv.Newest, testenv.Oldest} {
		output := e2e.Play{Ansible: toolset, Command: []string{"python", "-c", script}}.Pass(t)
		e2e.WantText(t, output, toolset+".", "['yaml']")
	}
}
