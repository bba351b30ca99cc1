//go:build integration

// Package predict tests that the tasks of a --check run see what the earlier ones would have done, and that a plan is true.
package predict

import (
	"testing"

	"kubeplay/tests/rig/e2e"
)

func TestMain(m *testing.M) { e2e.Main(m) }
