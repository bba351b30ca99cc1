//go:build integration

package tests

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"kubeplay/tests/rig/testenv"
)

// engines returns the process ids of the engines that a run started.
func engines(run *running) (pids []int) {
	commandLines, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, path := range commandLines {
		line, _ := os.ReadFile(path)
		if bytes.HasSuffix(line, fmt.Appendf(nil, "\x00--controller=%d\x00", run.Pid)) {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(path)))
			pids = append(pids, pid)
		}
	}
	return pids
}

func wantNoEngineSoon(t *testing.T, run *running) {
	t.Helper()
	for deadline := time.Now().Add(5 * time.Second); len(engines(run)) > 0; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("engines %v are left", engines(run))
		}
	}
}

// waitingPlay has each host mark its arrival, then wait for a ConfigMap that never comes.
const waitingPlay = `
- hosts: all
  gather_facts: false
  tasks:
    - kubernetes.core.k8s: {kind: ConfigMap, name: "{{ inventory_hostname }}", namespace: "{{ ns }}"}
    - name: Now waiting
      kubernetes.core.k8s_info: {kind: ConfigMap, name: never, namespace: "{{ ns }}", wait: true, wait_timeout: "{{ seconds }}"}
      ignore_errors: true
    - community.kubernetes.k8s: {kind: ConfigMap, name: "{{ inventory_hostname }}-after", namespace: "{{ ns }}"}
`

func TestTwentyForksShareOneEngineThatEndsWithTheRun(t *testing.T) {
	t.Parallel()
	for _, version := range []string{testenv.Newest, testenv.Oldest} {
		t.Run(version, func(t *testing.T) {
			run := play{
				Text: waitingPlay, Ansible: version, Vars: map[string]any{"seconds": 1}, Race: version == testenv.Newest,
				Inventory: "host[01:20] ansible_connection=local", Args: []string{"--forks=20"},
			}.start(t)
			run.await(t, "Now waiting")
			if pids := engines(run); len(pids) != 1 {
				t.Errorf("want one engine, got %v", pids)
			}
			output, _ := run.wait(t)
			if got := strings.Count(output, "changed=2 "); got != 20 {
				t.Errorf("%d of 20 hosts did their work:\n%s", got, output)
			}
			wantNoEngineSoon(t, run)
		})
	}
}

// It runs alone: the limit counts from the signal, and on a busy machine Ansible itself takes seconds to end.
func TestNoEngineOutlivesARunThatIsStopped(t *testing.T) {
	for name, stop := range map[string]func(*running, *testing.T){
		"interrupted": (*running).interrupt,
		"killed":      func(run *running, t *testing.T) { run.signal(t, syscall.SIGKILL) },
	} {
		t.Run(name, func(t *testing.T) {
			run := play{Text: waitingPlay, Vars: map[string]any{"seconds": 120}, Inventory: "one ansible_connection=local"}.start(t)
			run.await(t, "Now waiting")
			if pids := engines(run); len(pids) != 1 {
				t.Fatalf("want one engine, got %v", pids)
			}
			stop(run, t)
			wantNoEngineSoon(t, run)
		})
	}
}

func TestATaskFailsWhenItsEngineDiesAndTheNextStartsAnother(t *testing.T) {
	t.Parallel()
	// The credential plugin is the engine's child, so it can end the engine in the middle of a task.
	output := play{Text: `
- hosts: localhost
  gather_facts: false
  tasks:
    - kubernetes.core.k8s_info:
        kind: Namespace
        kubeconfig:
          current-context: c
          contexts: [{name: c, context: {cluster: c, user: u}}]
          clusters: [{name: c, cluster: "{{ (lookup('file', lookup('env', 'KUBECONFIG')) | from_yaml).clusters[0].cluster }}"}]
          users: [{name: u, user: {exec: {apiVersion: client.authentication.k8s.io/v1beta1, command: sh, args: [-c, "kill -ABRT $PPID; sleep 5"]}}}]
      ignore_errors: true
    - kubernetes.core.k8s: {kind: ConfigMap, name: after, namespace: "{{ ns }}"}
`}.pass(t)
	wantText(t, output, "The kubeplay engine ended during this task", "Its last words", "SIGABRT", "changed=1 ", "ignored=1")
}

func TestTheEngineStartsUnderALongTemporaryFolder(t *testing.T) {
	t.Parallel()
	output := play{
		Command: []string{"ansible", "localhost", "-m", "kubernetes.core.k8s_info", "-a", "kind=Namespace name=kube-system"},
		Env:     map[string]string{"ANSIBLE_LOCAL_TEMP": filepath.Join(t.TempDir(), strings.Repeat("long", 30))},
	}.pass(t)
	wantText(t, output, `"api_found": true`)
}

func TestATaskForAnUnreachableHostDoesNotRunOnTheController(t *testing.T) {
	t.Parallel()
	output := play{Inventory: "far ansible_host=127.0.0.1 ansible_port=1", Text: `
- hosts: far
  gather_facts: false
  ignore_unreachable: true
  module_defaults:
    kubernetes.core.k8s: {kind: ConfigMap, name: a, namespace: "{{ ns }}"}
  tasks:
    - {kubernetes.core.k8s: {}}
    - {kubernetes.core.k8s: {}, delegate_to: localhost, register: made, failed_when: made is not changed}
`}.pass(t)
	wantText(t, output, "UNREACHABLE", "changed=1 ")
}

// Workers inherit what the controller has imported, and must compile anew what it has not.
func TestFindingAModuleLoadsTheAction(t *testing.T) {
	t.Parallel()
	const findModule = `
import sys
from ansible.plugins import loader
loader.init_plugin_loader()
loader.module_loader.find_plugin("kubernetes.core.k8s")
print(*sys.modules)`
	wantText(t, play{Command: []string{"python", "-c", findModule}}.pass(t), "kubeplay.core.plugins.action.task")
}

func TestTheTraceShowsEachRequestAtTheThirdVerbosityUnlessNoLog(t *testing.T) {
	t.Parallel()
	run := play{Args: []string{"-vvv"}, Text: `
- hosts: localhost
  gather_facts: false
  tasks:
    - kubernetes.core.k8s: {kind: ConfigMap, name: shown, namespace: "{{ ns }}"}
    - {kubernetes.core.k8s: {kind: ConfigMap, name: unseen, namespace: "{{ ns }}"}, no_log: true}
`}
	output := run.pass(t)
	wantText(t, output, "kubeplay: server https://", ", context ", "/configmaps/shown 404 ", "/configmaps 201 ")
	run.Args = []string{"-vv"}
	if strings.Contains(output, "unseen") || strings.Contains(run.pass(t), "kubeplay: ") {
		t.Errorf("no_log or a lower verbosity has a trace:\n%s", output)
	}
}
