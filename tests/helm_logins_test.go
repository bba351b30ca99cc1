//go:build integration && !nopods

package tests

import (
	"encoding/pem"
	"net/http/httptest"
	"testing"
)

func TestRegistryLoginsChangeExactlyAndHelmSeesTheSame(t *testing.T) {
	t.Parallel()
	registry := startRegistry(t, withLogin)
	registry.publish(t, packageChart(t, smallChart(t, "web", "1.0.0")))
	secure := httptest.NewTLSServer(registry.Handler)
	t.Cleanup(secure.Close)
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw})

	run, _, _ := withHelmFiles(t, play{
		File: "testdata/helm_logins.yml",
		Vars: map[string]any{"registry": registry.Host, "secure": secure.Listener.Addr().String(), "ca": tempFile(t, "ca.pem", string(authority))},
	})
	wantNoText(t, run.pass(t), chartPassword, "wrong-password")
}

func TestTenForksThatLogInLoseNothing(t *testing.T) {
	t.Parallel()
	registry := startRegistry(t, withLogin)
	var hosts []string
	for range 10 {
		port := httptest.NewServer(registry.Handler)
		t.Cleanup(port.Close)
		hosts = append(hosts, port.Listener.Addr().String())
	}
	run, _, logins := withHelmFiles(t, play{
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
	run.pass(t)
	wantText(t, privateText(t, logins), hosts...)
}
