//go:build integration && !nopods

package pods

import (
	"crypto/sha1" //nolint:gosec // It is the checksum that the image has a tool for.
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"kubeplay/tests/rig/e2e"
	"kubeplay/tests/rig/testcluster"
	"kubeplay/tests/rig/testenv"
)

func TestConnectionStreamBehavesAsExecs(t *testing.T) {
	t.Parallel()
	var everyByte strings.Builder
	for b := range 256 {
		everyByte.WriteByte(byte(b))
	}
	small := everyByte.String()
	large := strings.Repeat(small, 1000)
	// The layout of a module's payload differs between these versions.
	for _, version := range []string{testenv.Newest, testenv.Oldest} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			namespace := testcluster.Namespace(t)
			var mu sync.Mutex
			var execs []string
			front := testcluster.Front(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
				if strings.HasSuffix(r.URL.Path, "/exec") {
					mu.Lock()
					execs = append(execs, strings.Join(r.URL.Query()["command"], " "))
					mu.Unlock()
				}
				server.ServeHTTP(w, r)
			})
			hosts := "streamed ansible_kubectl_stream_lifetime=3600 ansible_kubectl_extra_args='-s " + front + "'"
			if version == testenv.Newest {
				hosts += "\nplain ansible_kubectl_stream_lifetime=0"
			}
			p := inPods("stream", hosts)
			p.Ansible = version
			p.Vars = map[string]any{
				"ns":       namespace,
				"files":    e2e.WriteTree(t, map[string]string{"small": small, "large": large}),
				"checksum": fmt.Sprintf("%x", sha1.Sum([]byte(small+large+"é 'quoted' $HOME"))), //nolint:gosec // See the import.
			}
			p.Pass(t)

			// The shell and the Python are each replaced after a cancellation, or an installation. The large file has an exec of its
			// own, and so have the module with an environment and the one that finds the Python out of date.
			// Each Python takes a shell's stream over, so its exec is that of the next shell.
			all := strings.Join(execs, "\n")
			if len(execs) != 7 || strings.Count(all, "kubeplay_line; do") != 4 {
				t.Errorf("there were %d execs, want 7, of which four shells:\n%.3000s", len(execs), all)
			}
			wantOnlySleepsLeft(t, namespace)
		})
	}
}

// zombie matches the line of ps for a process that has ended. An orphan stays so, since the pod's first process reaps none.
var zombie = regexp.MustCompile(`\[\w+\]\n`)

// wantOnlySleepsLeft expects that the pod streamed soon runs only its first process and the playbook's daemon.
func wantOnlySleepsLeft(t *testing.T, namespace string) {
	t.Helper()
	kubectl := []string{testenv.Executable("cluster", "kubectl"), "exec", "--namespace", namespace, "streamed", "--", "ps", "-o", "args"}
	var processes string
	isClean := func() bool {
		processes = e2e.Play{Command: kubectl}.Pass(t)
		return zombie.ReplaceAllString(processes, "") == "COMMAND\nsleep 7200\nsleep 700\nps -o args\n"
	}
	if !e2e.Eventually(20*time.Second, isClean) {
		t.Errorf("these processes are left:\n%s", processes)
	}
}

func TestConnectionStreamEndsWithPodOrPermission(t *testing.T) {
	t.Parallel()
	namespace := testcluster.Namespace(t)
	// The variables are no templates, since Ansible does not render them for reset_connection.
	user := " ansible_host=box ansible_kubectl_extra_args='--as " + namespace + " -n " + namespace + "'"
	p := inPods("stream-ends", "replaced ansible_kubectl_stream_lifetime=3600"+user+"\nbrief ansible_kubectl_stream_lifetime=1"+user)
	p.Vars = map[string]any{"ns": namespace}
	p.Pass(t)
}

func TestConnectionReadsPodOncePerTaskAndNoticesDeletion(t *testing.T) {
	t.Parallel()
	namespace := testcluster.Namespace(t)
	var reads atomic.Int32
	front := testcluster.Front(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if strings.HasSuffix(r.URL.Path, "/pods/box") {
			reads.Add(1)
		}
		server.ServeHTTP(w, r)
	})
	p := inPods("stream-deleted", "box ansible_kubectl_extra_args='-s "+front+"'")
	p.Vars = map[string]any{"ns": namespace}
	p.Pass(t)

	// A task reads its pod again after each second, so a slow machine needs more than one read for each.
	const tasks, steps = 4, 17
	if got := reads.Load(); got < tasks || got >= steps {
		t.Errorf("the pod was read %d times for %d tasks with %d steps", got, tasks, steps)
	}
}
