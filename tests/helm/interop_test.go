//go:build integration

package helm

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"kubeplay/tests/rig/e2e"
	"kubeplay/tests/rig/testcluster"
	"kubeplay/tests/rig/testenv"
	"kubeplay/tests/rig/testfaults"
)

// familyChart returns the path of a chart that has a subchart, a disabled subchart and hooks.
// With the value stuck, its release never gets ready.
func familyChart() string {
	return filepath.Join(testenv.Root(), "tests", "playbooks", "helm", "files", "family")
}

// releasePlay runs tasks whose Helm modules default to familyChart, and to a release named after the host.
func releasePlay(namespace, tasks string) e2e.Play {
	return e2e.Play{Inventory: "one ansible_connection=local", Vars: map[string]any{"ns": namespace, "chart": familyChart()}, Text: `
- hosts: all
  gather_facts: false
  module_defaults:
    group/kubeplay.core.helm: {name: "{{ inventory_hostname }}", namespace: "{{ ns }}"}
    kubeplay.core.helm: {chart_ref: "{{ chart }}"}
  tasks:` + strings.ReplaceAll(tasks, "\n", "\n    ")}
}

// startStuck starts a releasePlay, and returns once it has created the Deployment that never gets ready.
func startStuck(t *testing.T, namespace, tasks string) *e2e.Process {
	t.Helper()
	client, err := kubernetes.NewForConfig(testfaults.Admin(t))
	testfaults.Must(t, err)
	run := releasePlay(namespace, tasks).Start(t)
	for {
		if _, err := client.AppsV1().Deployments(namespace).Get(t.Context(), "one", metav1.GetOptions{}); err == nil {
			return run
		}
		select {
		case <-run.Done:
			t.Fatalf("the run ended before its wait:\n%s", run.Output())
		case <-time.After(200 * time.Millisecond):
		}
	}
}

func TestRollbackLeavesNoPendingRevision(t *testing.T) {
	t.Parallel()
	e2e.Play{File: "../testdata/helm/rollback.yml", Vars: map[string]any{"chart": familyChart()}}.Pass(t)
}

func TestReleasesInteroperateWithHelm(t *testing.T) {
	t.Parallel()
	for _, toolset := range []string{"helm-3", "helm-4"} {
		t.Run(toolset, func(t *testing.T) {
			t.Parallel()
			vars := map[string]any{"chart": familyChart(), "helm": testenv.Executable(toolset, "helm")}
			e2e.Play{File: "../testdata/helm/interop.yml", Vars: vars}.Pass(t)
		})
	}
}

// This test runs alone because its time limit counts from the signal, and on a busy machine Ansible itself takes seconds to exit.
func TestInterruptedInstallAlone(t *testing.T) {
	for name, atomic := range map[string]string{"plain": "false", "atomic": "true"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			namespace := testcluster.Namespace(t)
			run := startStuck(t, namespace, "\n- kubeplay.core.helm: {values: {stuck: true}, wait: true, atomic: "+atomic+"}")
			if pids := run.Engines(); len(pids) != 1 {
				t.Fatalf("want one engine, got %v", pids)
			}
			run.Interrupt(t)
			e2e.WantNoEngineSoon(t, run)
			releasePlay(namespace, `
- kubeplay.core.helm: {wait: true}
  register: next
  failed_when: next is failed or next is not changed or next.status.status != 'deployed'
`).Pass(t)
		})
	}
}

func TestPendingReleaseIsReportedAndRecovered(t *testing.T) {
	t.Parallel()
	const stuck = `
- kubeplay.core.helm: {values: {stuck: true}, wait: true}
  ignore_errors: true
- kubeplay.core.helm: {recover_pending: "{{ item }}", timeout: 1h}
  loop: [false, true]
  ignore_errors: true
`
	const deployed = `
- kubeplay.core.helm_info:
  register: found
  failed_when: found.status.status != 'deployed' or found.status.manifest | selectattr('kind', '==', 'Deployment') | list != []
`
	for name, c := range map[string]struct{ tasks, wantError string }{
		"recover_pending": {
			stuck + "- ansible.builtin.pause: {seconds: 3}\n" +
				"- kubeplay.core.helm: {recover_pending: true, timeout: 3s, disable_hook: true}",
			`revision 1 of release \"one\" has been pending-install`,
		},
		"helm_rollback": {
			"\n- kubeplay.core.helm:" + stuck + "- kubeplay.core.helm_rollback:",
			`revision 2 of release \"one\" has been pending-upgrade`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			run := startStuck(t, testcluster.Namespace(t), c.tasks+deployed)
			for _, pid := range run.Engines() {
				testfaults.Must(t, syscall.Kill(pid, syscall.SIGKILL))
			}
			output, _ := run.Wait(t)
			e2e.WantText(t, output, "engine ended during this task", c.wantError, "set recover_pending: true", "longer than the timeout",
				"failed=0 ", "ignored=2")
		})
	}
}

func TestConcurrentInstalls(t *testing.T) {
	t.Parallel()
	forks := releasePlay(testcluster.Namespace(t), `
- kubeplay.core.helm: {values: {word: "{{ inventory_hostname }}"}, wait: true}
- kubeplay.core.helm: {values: {word: "{{ inventory_hostname }}"}}
- kubeplay.core.k8s_info: {kind: ConfigMap, name: "{{ inventory_hostname }}", namespace: "{{ ns }}"}
  register: found
  failed_when: found.resources[0].data.word != inventory_hostname
`)
	forks.Inventory = "host[01:10] ansible_connection=local"
	forks.Args = []string{"--forks=10"}
	forks.Race = true
	if output := forks.Pass(t); strings.Count(output, "changed=1 ") != 10 {
		t.Errorf("each of 10 hosts should have changed once:\n%s", output)
	}
}

func TestHelmSharesCredentialsAndWritesNoKubeconfig(t *testing.T) {
	t.Parallel()
	const token, marker = "token-of-the-plugin", "word-of-the-kubeconfig"
	front := testfaults.NewFront(t, nil)
	plugin := testfaults.NewPlugin(t, `respond '{"token":"`+token+`","expirationTimestamp":"2999-01-01T00:00:00Z"}'`)
	disk := t.TempDir()
	// The post-renderer searches the disk in the middle of a Helm task, while a temporary kubeconfig would still exist.
	renderer := filepath.Join(t.TempDir(), "renderer")
	script := "#!/bin/sh\n! grep -rl -D skip -e " + token + " -e " + marker + ` "$HOME" >&2 && cat`
	testfaults.Must(t, os.WriteFile(renderer, []byte(script), 0o700))

	shared := releasePlay(testcluster.Namespace(t), `
- kubeplay.core.k8s_info: {kind: Pod, namespace: "{{ ns }}", kubeconfig: "{{ config }}"}
- kubeplay.core.helm: {kubeconfig: "{{ config }}", post_renderer: "{{ renderer }}"}
- kubeplay.core.helm_info: {kubeconfig: "{{ config }}"}
- kubeplay.core.helm_rollback: {kubeconfig: "{{ config }}", revision: 1}
`)
	shared.Vars["config"] = testfaults.Kubeconfig(marker, front.Cluster(), plugin.User())
	shared.Vars["renderer"] = renderer
	shared.Env = map[string]string{"HOME": disk, "TMPDIR": disk, "KUBECONFIG": ""}
	e2e.WantNoText(t, shared.Pass(t), token)
	if plugin.Runs() != 1 {
		t.Errorf("the plugin ran %d times, want 1", plugin.Runs())
	}
	testfaults.Must(t, filepath.WalkDir(disk, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			content, _ := os.ReadFile(path)
			e2e.WantNoText(t, string(content), token, marker)
		}
		return err
	}))
}
