//go:build integration && !nopods

package pods

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"kubeplay/tests/rig/e2e"
	"kubeplay/tests/rig/testcluster"
	"kubeplay/tests/rig/testenv"
	"kubeplay/tests/rig/testfaults"
)

func TestInventoryHostConnectsToItsOwnCluster(t *testing.T) {
	t.Parallel()
	const token = "token-of-the-inventory"
	vars := map[string]any{"ns": testcluster.Namespace(t)}
	e2e.Play{Vars: vars, Text: `
- hosts: localhost
  gather_facts: false
  tasks:
    - kubernetes.core.k8s:
        wait: true
        definition:
          kind: Pod
          metadata: {name: web, namespace: "{{ ns }}"}
          spec:
            terminationGracePeriodSeconds: 0
            containers:
              - {name: app, image: "registry.test/busybox:1", command: [sleep, "600"], env: [{name: WHO, value: first}]}
              - {name: side, image: "registry.test/busybox:1", command: [sleep, "600"], env: [{name: WHO, value: second}]}
`}.Pass(t)
	guarded := testfaults.NewFront(t, func(w http.ResponseWriter, r *http.Request, cluster http.Handler) {
		if r.Header.Get("Authorization") != "Bearer "+token {
			testfaults.Reject(w, http.StatusUnauthorized, "wrong token")
			return
		}
		cluster.ServeHTTP(w, r)
	})
	decoy := testfaults.NewFront(t, nil)
	decoyConfig := testfaults.File(t, t.TempDir(), "decoy",
		testfaults.Kubeconfig("decoy", decoy.Cluster(), map[string]any{"token": "decoy"}))
	config := testfaults.Kubeconfig("listed", guarded.Cluster(), map[string]any{"token": token})
	inline, err := json.Marshal(config)
	testfaults.Must(t, err)
	vaulted := e2e.Play{Command: []string{"ansible-vault", "encrypt_string", token}}.Pass(t)
	_, vaulted, _ = strings.Cut(vaulted, "!vault")
	vaulted = "!vault" + strings.ReplaceAll(vaulted, "Encryption successful", "")
	byToken := fmt.Sprintf("host: %s\n    ca_cert: %s\n    verify_ssl: true\n    api_key: %s", guarded.URL, guarded.CAFile, vaulted)

	for _, c := range []struct{ toolset, connection string }{
		{testenv.Newest, byToken},
		{testenv.Oldest, byToken},
		{testenv.Newest, "kubeconfig: " + string(inline)},
		// Given two files, the modules use the last one's current context, whereas kubectl uses the first one's.
		{testenv.Newest, "kubeconfig: " + decoyConfig + ":" + testfaults.File(t, t.TempDir(), "listed", config)},
	} {
		file := fmt.Sprintf("plugin: kubernetes.core.k8s\nconnections:\n  - namespaces: [%s]\n    %s\n", vars["ns"], c.connection)
		output := e2e.Play{
			Ansible: c.toolset, Vars: vars, Args: []string{"-vvv", "--inventory", e2e.TempFile(t, "k8s.yml", file)},
			Env: map[string]string{"KUBECONFIG": decoyConfig, "K8S_AUTH_SERVER": decoy.URL},
			Text: `
- hosts: all
  gather_facts: false
  tasks:
    - raw: echo "$HOSTNAME/$WHO"
      register: said
    - debug: {msg: "{{ inventory_hostname }} is {{ said.stdout | trim }}; {{ hostvars[inventory_hostname] }}"}
`}.Pass(t)
		e2e.WantText(t, output, "web_app is web/first", "web_side is web/second")
		e2e.WantNoText(t, output, token)
	}
	if requests := decoy.Count(""); requests > 0 {
		t.Errorf("another cluster got %d requests", requests)
	}
}
