//go:build integration

// Package docs runs the examples in the README, docs and examples, and generates docs/reference.
package docs

import (
	"testing"

	"kubeplay/tests/rig/e2e"
)

func TestMain(m *testing.M) { e2e.Main(m) }
