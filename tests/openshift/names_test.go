//go:build integration

package openshift

import (
	"testing"

	"kubeplay/tests/rig/e2e"
)

// Ansible 2.17 resolves every module's name to that of its action plugin, which all the modules share.
func TestModuleNamesResolveOnAnsible217(t *testing.T) {
	t.Parallel()
	e2e.Play{
		File:    "../playbooks/openshift/objects.yml",
		Ansible: "ansible-2.17",
		Env:     map[string]string{"KUBECONFIG": e2e.OpenShift(t).Kubeconfig},
	}.Pass(t)
}
