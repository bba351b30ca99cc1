//go:build integration

// Package storm runs tasks through seeded random faults and kills, and checks the cluster afterwards.
package storm

import (
	"testing"

	"kubeplay/tests/rig/e2e"
)

func TestMain(m *testing.M) { e2e.Main(m) }
