//go:build integration && !nopods

package remote

import (
	"testing"

	"kubeplay/tests/rig/e2e"
)

func TestConfigAndTokenOnRemoteHost(t *testing.T) {
	t.Parallel()
	host := e2e.SSHHost(t)
	for name, text := range map[string]string{"app.env": "FROM=host", "vaulted": "$ANSIBLE_VAULT;1.1;AES256\n00\n"} {
		if err := host.Write(e2e.Context(), "deploy", "/run/homes/deploy/"+name, text); err != nil {
			t.Fatal(err)
		}
	}
	e2e.Play{Inventory: e2e.SSHInventory(host, "node ansible_user=deploy ansible_pipelining=true"), Text: `
- hosts: node
  gather_facts: false
  become: true
  module_defaults:
    group/kubeplay.core.k8s: {namespace: "{{ ns }}"}
  tasks:
    - kubeplay.core.k8s_config: {name: app, env_files: [app.env]}
      register: made
      failed_when: made.result.data != dict(FROM='host')
    - kubeplay.core.k8s_config: {name: app, files: [vaulted]}
      register: rejected
      failed_when: "'is vaulted' not in rejected.msg"
    - kubeplay.core.k8s: {kind: ServiceAccount, name: robot}
    - kubeplay.core.k8s_token: {name: robot}
      register: issued
      failed_when: issued.token.split('.') | length != 3
`}.Pass(t)
}
