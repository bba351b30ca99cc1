//go:build integration

// Package objects tests the modules and lookups that read, write and wait for Kubernetes objects and nodes.
package objects

import (
	"testing"

	"kubeplay/tests/rig/e2e"
)

func TestMain(m *testing.M) { e2e.Main(m) }
