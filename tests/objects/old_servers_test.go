//go:build integration

package objects

import (
	"strings"
	"testing"

	"kubeplay/tests/rig/e2e"
)

// `make test-old` runs many more tests on these servers.
func TestOldServers(t *testing.T) {
	t.Parallel()
	for _, version := range []string{"1.21", "1.25"} {
		t.Run(version, func(t *testing.T) {
			kubeconfig, _ := ownAPIServer(t, version)
			output := e2e.Play{
				File: "../testdata/old-server.yml", Args: []string{"-vvv"},
				Env: map[string]string{"KUBECONFIG": kubeconfig}, Vars: map[string]any{"ns": "old", "version": version},
			}.Pass(t)
			// Helm reads every group's kinds a few times. Waiting for the broken one would take dozens of requests each time.
			if tries := strings.Count(output, "GET /apis/broken.example.test/v1 "); tries > 12 {
				t.Errorf("the broken API was requested %d times", tries)
			}
		})
	}
}
