package tests

import (
	"os"
	"sync"
	"testing"

	"kubeplay/internal/openshift/standin"
	"kubeplay/internal/testcluster"
)

var sharedStandIn = sync.OnceValues(func() (*standin.Server, error) {
	return standin.Start(suite, os.Getenv(testcluster.Variable), buildDir)
})

// openShift returns the stand-in that all tests share. Give a play its Kubeconfig as the variable KUBECONFIG.
func openShift(t *testing.T) *standin.Server {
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
