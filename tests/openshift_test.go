//go:build integration

package tests

import (
	"os"
	"sync"
	"testing"

	"kubeplay/tests/rig/testcluster"
	"kubeplay/tests/rig/testopenshift"
)

var sharedStandIn = sync.OnceValues(func() (*testopenshift.Server, error) {
	return testopenshift.Start(suite, os.Getenv(testcluster.Variable), buildDir)
})

// openShift returns the stand-in that all tests share. Give a play its Kubeconfig as the variable KUBECONFIG.
func openShift(t *testing.T) *testopenshift.Server {
	t.Helper()
	testcluster.Kubeconfig(t)
	server, err := sharedStandIn()
	if err != nil {
		t.Fatal(err)
	}
	return server
}

// That version resolves every module's name to its action plugin's.
func TestModulesAreToldApartOnAnsible217(t *testing.T) {
	t.Parallel()
	play{File: "playbooks/openshift/objects.yml", Ansible: "ansible-2.17", Env: map[string]string{"KUBECONFIG": openShift(t).Kubeconfig}}.pass(t)
}
