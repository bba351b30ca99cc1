//go:build !nopods

package tests

import (
	"path/filepath"
	"testing"

	"kubeplay/internal/testcluster"
	"kubeplay/internal/testenv"
)

func TestExampleDeploysOnceAndThenChangesNothing(t *testing.T) {
	t.Parallel()
	namespace := testcluster.Namespace(t)
	example := play{
		File: "../examples/web-app.yml",
		Vars: map[string]any{"ns": namespace, "app_namespace": namespace},
		// The product needs no kubectl, nor any other program.
		Env: map[string]string{"PATH": t.TempDir()},
	}
	wantText(t, example.pass(t), "changed=3 ", "2 pods are behind")

	ready := play{
		Command: []string{filepath.Join(testenv.Bin("cluster"), "kubectl"), "get", "deployment/storefront"},
		Args:    []string{"--namespace", namespace, "--output", "jsonpath=ready={.status.readyReplicas}"},
	}
	wantText(t, ready.pass(t), "ready=2")

	wantText(t, example.pass(t), "changed=0 ")
}
