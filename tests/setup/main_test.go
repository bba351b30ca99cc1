//go:build integration

// Package setup tests packaging and the commands install, uninstall, doctor, with and check.
package setup

import (
	"testing"

	"kubeplay/tests/rig/e2e"
)

func TestMain(m *testing.M) { e2e.Main(m) }
