//go:build integration

package access

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/google/go-cmp/cmp"

	"kubeplay/tests/rig/e2e"
	"kubeplay/tests/rig/testenv"
	"kubeplay/tests/rig/testfaults"
)

// Each task of the playbook names a namespace of its own, which shows where it went.
func TestInventoryChoosesCluster(t *testing.T) {
	t.Parallel()
	clusters := newFleet(t, "current", "east", "west", "other")
	project := t.TempDir()
	testfaults.Must(t, os.CopyFS(project, os.DirFS("testdata")))
	vaulted := testfaults.File(t, project, "west.vault", clusters.kubeconfig("west"))
	e2e.Play{Command: []string{"ansible-vault", "encrypt", vaulted}}.Pass(t)
	testfaults.File(t, project, "east.json", clusters.kubeconfig("east"))
	output := e2e.Play{
		File:      filepath.Join(project, "choice.yml"),
		Inventory: "east kubeplay_context='{{ inventory_hostname }}'\nwest kubeplay_kubeconfig=west.vault\n",
		Vars:      map[string]any{"ns": "unused", "servers": clusters.servers, "inline": clusters.kubeconfig("other")},
		Env: map[string]string{
			"HOME":                 project,
			"KUBECONFIG":           testfaults.File(t, project, "fleet.json", clusters.kubeconfig("current", "east", "west", "other")),
			"K8S_AUTH_HOST":        clusters.servers["other"],
			"K8S_AUTH_API_KEY":     "token-of-the-environment",
			"K8S_AUTH_SSL_CA_CERT": clusters.caFile,
			"HELM_KUBECONTEXT":     "other",
		},
	}.Pass(t)
	want := map[string]string{
		"write-east": "east", "helm-east": "east", "lookup-east": "east", "pod-east": "east", "route-east": "east",
		"write-west": "west", "helm-west": "west", "lookup-west": "west", "pod-west": "west", "route-west": "west",
		"alias": "west", "defaults": "other", "empty-environment": "east",
		"own-host": "west token-of-the-environment", "omitted": "other token-of-the-environment",
		"mapping": "other", "list": "east", "inner-lookup": "west", "outer-task": "east",
	}
	if diff := cmp.Diff(want, clusters.visits()); diff != "" {
		t.Error(diff)
	}
	e2e.WantText(t, output, "settings for api_key, ca_cert, host have no effect")
	e2e.WantNoText(t, output, "token-of-", "without validate: true", "reaches no cluster")
}

func TestUnreachableCluster(t *testing.T) {
	t.Parallel()
	// Versions of Ansible differ in how they treat an unreachable host in a loop, and under no_log.
	for _, ansible := range []string{testenv.Newest, testenv.Oldest} {
		t.Run(ansible, func(t *testing.T) {
			t.Parallel()
			clusters := newFleet(t, "up", "locked")
			kubeconfig := testfaults.File(t, t.TempDir(), "config", clusters.kubeconfig("down", "up", "locked"))
			output := e2e.Play{
				File:      "testdata/unreachable.yml",
				Ansible:   ansible,
				Inventory: "up\ndown\n[all:vars]\nansible_connection=local\nkubeplay_context='{{ inventory_hostname }}'\n",
				Vars:      map[string]any{"ns": "unused", "hidden": "not-for-the-log"},
				Env:       map[string]string{"KUBECONFIG": kubeconfig},
			}.Fail(t)
			e2e.WantText(t, output, "The cluster of down is unreachable: cannot reach ", "connection refused", "\n[up] ", "up has ended")
			e2e.WantNoText(t, output, "not-for-the-log", "down has ended")
			for _, recap := range []string{`\ndown +: .* unreachable=1 +failed=0 `, `\nup +: .* unreachable=0 +failed=0 `} {
				if !regexp.MustCompile(recap).MatchString(output) {
					t.Errorf("%q is missing from:\n%s", recap, output)
				}
			}
		})
	}
}
