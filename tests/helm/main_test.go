//go:build integration

// Package helm tests the Helm modules, and that they interoperate with the real helm command.
package helm

import (
	"testing"

	"kubeplay/tests/rig/e2e"
)

func TestMain(m *testing.M) { e2e.Main(m) }
