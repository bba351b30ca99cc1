//go:build integration && !nopods

// Package remote tests tasks that run on another host over SSH, or as another user.
package remote

import (
	"testing"

	"kubeplay/tests/rig/e2e"
)

func TestMain(m *testing.M) { e2e.Main(m) }
