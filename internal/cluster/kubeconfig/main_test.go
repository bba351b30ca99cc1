package kubeconfig

import (
	"flag"
	"testing"
)

// TestMain fixes the property tests' seed; -rapid.seed still picks another.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}
