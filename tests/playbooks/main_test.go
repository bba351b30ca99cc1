//go:build integration

// Package playbooks runs each playbook in this directory as a test.
package playbooks

import (
	"testing"

	"kubeplay/tests/rig/e2e"
)

func TestMain(m *testing.M) { e2e.Main(m) }
