//go:build integration

// Package openshift tests the OpenShift modules against the stand-in server, and compares them with oc.
package openshift

import (
	"testing"

	"kubeplay/tests/rig/e2e"
)

func TestMain(m *testing.M) { e2e.Main(m) }
