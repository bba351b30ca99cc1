//go:build integration && !nopods

package pods

import (
	"maps"
	"net/http"
	"strings"
	"testing"
	"time"

	"kubeplay/internal/pod"
	"kubeplay/tests/rig/e2e"
	"kubeplay/tests/rig/testcluster"
	"kubeplay/tests/rig/testfaults"
)

func TestExecFiles(t *testing.T) {
	t.Parallel()
	box := copyBox{e2e.StartBox(t)}
	t.Run("Ctrl-C keeps the old file and leaves no other", box.interruptKeepsOldFile)
	t.Run("A cut stream fails over either protocol", box.cutStreamKeepsOldFile)
	t.Run("The output is whole without SPDY", box.outputIsWholeWithoutSPDY)
	t.Run("The files are those of the task's host and user", box.filesAreOnTaskHost)
}

// dump returns a play that writes a script's stdout over an existing file, and a function that checks that the file's
// directory has not changed.
func (b copyBox) dump(t *testing.T, script string, options map[string]any) (run e2e.Play, wantUnchanged func()) {
	t.Helper()
	directory := e2e.WriteTree(t, map[string]string{"dump": "old"})
	before := e2e.ReadTree(t, directory)
	task := map[string]any{
		"namespace":   b.Root.Namespace,
		"pod":         "box",
		"container":   "root",
		"argv":        []string{"sh", "-c", script},
		"stdout_file": directory + "/dump",
	}
	maps.Copy(task, options)
	return e2e.Play{Vars: map[string]any{"ns": b.Root.Namespace, "task": task}, Text: `
- hosts: localhost
  gather_facts: false
  tasks:
    - kubernetes.core.k8s_exec: "{{ task }}"
`}, func() { wantTree(t, directory, before) }
}

func (b copyBox) interruptKeepsOldFile(t *testing.T) {
	dump, wantUnchanged := b.dump(t, "head -c 1000000 /dev/zero; echo yes >/work/begun; sleep 600", nil)
	run := dump.Start(t)
	b.Await(t, "cat /work/begun", "yes\n")
	run.Interrupt(t)
	<-run.Done
	wantUnchanged()
}

func (b copyBox) cutStreamKeepsOldFile(t *testing.T) {
	for _, passesSPDY := range []bool{true, false} {
		front := testcluster.Front(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			upgrade := r.Header.Get("Upgrade")
			switch {
			case upgrade == "":
				server.ServeHTTP(w, r)
			case strings.HasPrefix(upgrade, "SPDY") != passesSPDY:
				http.Error(w, "not here", http.StatusBadRequest)
			default:
				server.ServeHTTP(testfaults.CutStreams(w, 200000), r)
			}
		})
		dump, wantUnchanged := b.dump(t, "head -c 1000000 /dev/zero", map[string]any{"host": front, "api_key": "unused"})
		e2e.WantText(t, dump.Fail(t), "the connection was lost")
		wantUnchanged()
	}
}

// outputIsWholeWithoutSPDY blocks SPDY, so that a shell in the container has to mark the end of the output.
func (b copyBox) outputIsWholeWithoutSPDY(t *testing.T) {
	c := viaProxy(t, b.Root, time.Minute, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if strings.HasPrefix(r.Header.Get("Upgrade"), "SPDY") {
			http.Error(w, "not here", http.StatusBadRequest)
			return
		}
		server.ServeHTTP(w, r)
	})
	var output strings.Builder
	code, err := c.ExecRedirected(t.Context(), pod.Redirected{Argv: []string{"printf", `a\000b`}, Stdout: &output, Verify: true})
	if err != nil || code != 0 || output.String() != "a\x00b" {
		t.Errorf("got %q, with status %d and %v", &output, code, err)
	}
}

func (b copyBox) filesAreOnTaskHost(t *testing.T) {
	host := e2e.SSHHost(t)
	e2e.CopyToHost(t, host, "root", "/run/homes/root/exec.conf", testcluster.Kubeconfig(t))
	e2e.CopyToHost(t, host, "root", "/run/homes/deploy/vaulted.sql", "../playbooks/pods/files/vaulted.sql")
	e2e.Play{
		File:      "../testdata/remote/exec-files.yml",
		Inventory: e2e.SSHInventory(host, "node"),
		Vars:      map[string]any{"ns": b.Root.Namespace},
	}.Pass(t)
}
