//go:build integration

// Package access tests how tasks reach a cluster: kubeconfigs, credential plugins, proxies and retries.
package access

import (
	"testing"

	"kubeplay/tests/rig/e2e"
)

func TestMain(m *testing.M) { e2e.Main(m) }
