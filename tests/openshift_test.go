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
