//go:build integration && !nopods

package predict

import (
	"encoding/base64"
	"testing"

	"kubeplay/tests/rig/e2e"
)

func TestCheckAcrossHostsAndUsers(t *testing.T) {
	t.Parallel()
	const password = "predicted-pa55word"
	host := e2e.SSHHost(t)
	encoded := base64.StdEncoding.EncodeToString([]byte(password))
	output := e2e.Play{
		File:      "testdata/routes.yml",
		Inventory: e2e.SSHInventory(host, "piped", "unpiped ansible_pipelining=false"),
		Env:       map[string]string{"PASSWORD": password},
		Args:      []string{"--check", "-vvv"},
	}.Pass(t)
	e2e.WantNoText(t, output, password, encoded)
	e2e.WantText(t, output, "has empty values in this task")
}
