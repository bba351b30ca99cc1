//go:build integration

// Package pods tests what reaches into pods: the connection and inventory plugins, copies, exec, Jobs and port-forwards.
package pods

import (
	"testing"

	"kubeplay/tests/rig/e2e"
)

func TestMain(m *testing.M) { e2e.Main(m) }
