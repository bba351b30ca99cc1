//go:build integration && !nopods

package helm

import (
	"encoding/pem"
	"net/http/httptest"
	"testing"

	"kubeplay/tests/rig/e2e"
	"kubeplay/tests/rig/testserver"
)

func TestRegistryAuthAgreesWithHelm(t *testing.T) {
	t.Parallel()
	registry := testserver.StartRegistry(t, testserver.WithLogin)
	registry.Publish(t, testserver.PackageChart(t, testserver.SmallChart(t, "web", "1.0.0")))
	secure := httptest.NewTLSServer(registry.Handler)
	t.Cleanup(secure.Close)
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw})

	run, _, _ := withHelmFiles(t, e2e.Play{
		File: "../testdata/helm_logins.yml",
		Vars: map[string]any{
			"registry": registry.Host,
			"secure":   secure.Listener.Addr().String(),
			"ca":       e2e.TempFile(t, "ca.pem", string(authority)),
		},
	})
	e2e.WantNoText(t, run.Pass(t), testserver.ChartPassword, "wrong-password")
}

func TestRegistryAuthConcurrentLogins(t *testing.T) {
	t.Parallel()
	registry := testserver.StartRegistry(t, testserver.WithLogin)
	var hosts []string
	for range 10 {
		port := httptest.NewServer(registry.Handler)
		t.Cleanup(port.Close)
		hosts = append(hosts, port.Listener.Addr().String())
	}
	run, _, logins := withHelmFiles(t, e2e.Play{
		Race: true, Inventory: "fork[0:9] ansible_connection=local\n", Args: []string{"--forks=10"},
		Vars: map[string]any{"registries": hosts},
		Text: `
- hosts: all
  gather_facts: false
  tasks:
    - kubernetes.core.helm_registry_auth:
        host: "{{ registries[inventory_hostname[-1] | int] }}"
        username: "{{ user }}"
        password: "{{ password }}"
        plain_http: true
`,
	})
	run.Pass(t)
	e2e.WantText(t, privateText(t, logins), hosts...)
}
