//go:build integration

// Package engine tests the engine's lifetime and output, `kubeplay run`, ansible-operator, and the test runner itself.
package engine

import (
	"testing"

	"kubeplay/tests/rig/e2e"
)

func TestMain(m *testing.M) { e2e.Main(m) }
