//go:build integration

package objects

import (
	"testing"

	"kubeplay/tests/rig/e2e"
)

func TestRolloutRestartPauseAndResume(t *testing.T) {
	t.Parallel()
	e2e.WantText(t, e2e.Play{File: "../testdata/workloads/rollout.yml"}.Pass(t),
		"/manual has the update strategy OnDelete",
		"/canary has the partition 1",
		"/d could not be read",
	)
}
