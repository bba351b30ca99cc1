//go:build integration

package tests

import "testing"

func TestRolloutsAreRestartedPausedAndResumed(t *testing.T) {
	t.Parallel()
	wantText(t, play{File: "testdata/workloads/rollout.yml"}.pass(t),
		"/manual has the update strategy OnDelete",
		"/canary has the partition 1",
		"/d could not be read",
	)
}
