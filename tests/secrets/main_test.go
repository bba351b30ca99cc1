//go:build integration && !nopods

// Package secrets checks that no module leaks a credential or a Secret's value into output, files or command lines.
package secrets

import (
	"testing"

	"kubeplay/tests/rig/e2e"
)

func TestMain(m *testing.M) { e2e.Main(m) }
