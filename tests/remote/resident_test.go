//go:build integration && !nopods

package remote

import (
	"encoding/json"
	"testing"

	"kubeplay/tests/rig/e2e"
	"kubeplay/tests/rig/testenv"
	"kubeplay/tests/rig/testfaults"
	"kubeplay/tests/rig/testhost"
)

func TestResidentEngineIsPerRunAndUser(t *testing.T) {
	t.Parallel()
	host := e2e.SSHHost(t)
	cluster := map[string]any{"server": testfaults.NewFront(t, nil).URL, "insecure-skip-tls-verify": true}
	// On each run, the credential plugin appends its engine's PID to a file in the home of the user that it runs as.
	kubeconfig, err := json.Marshal(testfaults.Kubeconfig("front", cluster, map[string]any{"exec": map[string]any{
		"apiVersion": "client.authentication.k8s.io/v1", "interactiveMode": "Never", "command": "sh",
		"args": []string{"-c", `echo $PPID >>/run/homes/$(id -un)/$RUN; sleep 1; ` +
			`echo '{"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": {"token": "'$TOKEN'"}}'`},
	}}))
	testfaults.Must(t, err)

	var runs []*e2e.Process
	for _, ansible := range []string{testenv.Newest, testenv.Oldest} {
		runs = append(runs, e2e.Play{
			File: "../testdata/remote/resident.yml", Inventory: e2e.SSHInventory(host, "node"), Ansible: ansible, Args: []string{"-vvvv"},
			Env:  map[string]string{"TOKEN": "s3cret-token", "DATA": "s3cret-data"},
			Vars: map[string]any{"run": ansible, "kubeconfig": json.RawMessage(kubeconfig)},
		}.Start(t))
	}
	for _, run := range runs {
		output, code := run.Wait(t)
		e2e.WantNoText(t, output, "s3cret-token")
		if code != 0 {
			t.Fatalf("the run failed:\n%s", output)
		}
	}

	// Each of the two runs starts three engines: one for each of two users, and one more.
	const countEngines = `sudo sh -c 'echo engines: $(cat /run/homes/*/ansible-2.* | sort -u | wc -l)'`
	e2e.WantText(t, e2e.Play{Command: host.Shell(countEngines)}.Pass(t), "engines: 6\n")
	traces := e2e.Play{Command: host.Shell(`sudo sh -c 'cat /run/sudo.log /proc/[0-9]*/cmdline; ` +
		`grep -rs "s3[c]ret" /run/homes /var/tmp /tmp/kubeplay-*-0 /tmp/kubeplay-*-61003; true'`)}.Pass(t)
	e2e.WantText(t, traces, "-ISc")
	e2e.WantNoText(t, traces, "s3cret")
	e2e.Play{Command: host.Shell(`for i in $(seq 45); do [ "$(` + testhost.Engines + `)" ] || exit 0; sleep 1; done; exit 1`)}.Pass(t)
}
