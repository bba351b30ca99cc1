//go:build integration && !nopods

package tests

import (
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"kubeplay/internal/cluster"
	"kubeplay/internal/pod"
	"kubeplay/internal/pod/transfer"
	"kubeplay/tests/rig/testcluster"
	"kubeplay/tests/rig/testfaults"
)

// copyPod has a read-only root, and containers that each mount a volume of 1 MiB at /small.
const copyPod = `
- hosts: localhost
  gather_facts: false
  tasks:
    - kubernetes.core.k8s:
        wait: true
        strict: true
        definition:
          kind: Pod
          metadata: {name: box, namespace: "{{ ns }}"}
          spec:
            terminationGracePeriodSeconds: 0
            volumes: [{name: small, emptyDir: {medium: Memory, sizeLimit: 1Mi}}, {name: work, emptyDir: {}}]
            containers:
              - &root
                name: root
                image: registry.test/busybox:1
                command: [sleep, "7200"]
                securityContext: {readOnlyRootFilesystem: true}
                volumeMounts: [{name: small, mountPath: /small}, {name: work, mountPath: /work}]
              - {<<: *root, name: user, securityContext: {runAsUser: 1000060000}}
              - {<<: *root, name: shell, image: "registry.test/shell:1"}
`

// copyBox is a pod whose containers share /work and /small, so that root can look at what the others did.
type copyBox struct{ root, user, shell pod.Container }

func startCopyBox(t *testing.T) copyBox {
	t.Helper()
	namespace := testcluster.Namespace(t)
	play{Text: copyPod, Vars: map[string]any{"ns": namespace}}.pass(t)
	client, err := cluster.NewPool().Connect(t.Context(), cluster.Options{KubeconfigPaths: []string{testcluster.Kubeconfig(t)}})
	testfaults.Must(t, err)
	named := func(name string) pod.Container {
		return pod.Container{Client: client, Namespace: namespace, Pod: "box", Name: name}
	}
	return copyBox{named("root"), named("user"), named("shell")}
}

func (b copyBox) sh(t *testing.T, script string, args ...string) string {
	t.Helper()
	var stdout, stderr strings.Builder
	code, err := b.root.Exec(t.Context(), pod.Command{Argv: append([]string{"sh", "-ec", script, "sh"}, args...), Stdout: &stdout, Stderr: &stderr})
	if err != nil || code != 0 {
		t.Fatalf("%s: status %d, %v: %s", script, code, err, &stderr)
	}
	return stdout.String()
}

// await gives a script in the pod, which the engine no longer hears, the time to clean up.
func (b copyBox) await(t *testing.T, script, want string) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(100 * time.Millisecond) {
		// A file may go while the script reads it.
		if got := b.sh(t, "("+script+") 2>&1 || true"); got == want {
			return
		} else if time.Now().After(deadline) {
			t.Fatalf("%s printed %.200q, want %q", script, got, want)
		}
	}
}

// cutAfter reaches the container through a proxy that breaks each stream once so many bytes have passed one way.
func cutAfter(t *testing.T, c pod.Container, limit int) pod.Container {
	t.Helper()
	return through(t, c, time.Minute, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		server.ServeHTTP(testfaults.CutStreams(w, limit), r)
	})
}

// writeTree makes files from their content, folders from a name that ends in /, and links from "-> target".
func writeTree(t *testing.T, tree map[string]string) string {
	t.Helper()
	top := filepath.Join(t.TempDir(), "tree")
	for name, content := range tree {
		folder, base := filepath.Split(top + "/" + name)
		testfaults.Must(t, os.MkdirAll(folder, 0o755))
		if target, isLink := strings.CutPrefix(content, "-> "); isLink {
			testfaults.Must(t, os.Symlink(target, folder+base))
		} else if base != "" {
			testfaults.Must(t, os.WriteFile(folder+base, []byte(content), 0o644))
		}
	}
	return top
}

// readTree gives each path's mode, and its content or target.
func readTree(t *testing.T, top string) map[string]string {
	t.Helper()
	tree := map[string]string{}
	testfaults.Must(t, filepath.Walk(top, func(path string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		target, notLink := os.Readlink(path)
		tree[path[len(top):]] = "-> " + target
		if notLink != nil {
			content, _ := os.ReadFile(path)
			tree[path[len(top):]] = fmt.Sprintf("%s %s", info.Mode()&^fs.ModeSetgid, content)
		}
		return nil
	}))
	return tree
}

// wantChanges predicts a copy, makes it, and repeats it. The first two must agree, and the third change nothing.
func wantChanges(t *testing.T, count int, options transfer.Options, run func(transfer.Options) ([]transfer.Change, error)) {
	t.Helper()
	for round, want := range []int{count, count, 0} {
		options.DryRun = round == 0
		changes, err := run(options)
		if err != nil || len(changes) != want {
			t.Fatalf("round %d made %d changes, want %d: %v\n%.2000s", round, len(changes), want, err, fmt.Sprint(changes))
		}
	}
}

func putting(t *testing.T, c pod.Container, local, remote string) func(transfer.Options) ([]transfer.Change, error) {
	return func(options transfer.Options) ([]transfer.Change, error) {
		return transfer.Put(t.Context(), c, transfer.Source{Path: local}, remote, options)
	}
}

func getting(t *testing.T, c pod.Container, remote, local string) func(transfer.Options) ([]transfer.Change, error) {
	return func(options transfer.Options) ([]transfer.Change, error) {
		return transfer.Get(t.Context(), c, remote, local, options)
	}
}

func wantCopyFailure(t *testing.T, cause string, run func(transfer.Options) ([]transfer.Change, error)) {
	t.Helper()
	if _, err := run(transfer.Options{}); err == nil || !strings.Contains(err.Error(), cause) {
		t.Fatalf("got %v, want a failure that says %q", err, cause)
	}
}
