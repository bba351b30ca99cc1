//go:build integration

package engine

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"kubeplay/tests/rig/e2e"
	"kubeplay/tests/rig/testenv"
	"kubeplay/tests/rig/testfaults"
)

// waitingPlay has each host create a ConfigMap, wait for another that never appears, and then create a third.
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

func TestEngineIsSharedByForksAndExitsWithRun(t *testing.T) {
	t.Parallel()
	for _, version := range []string{testenv.Newest, testenv.Oldest} {
		t.Run(version, func(t *testing.T) {
			run := e2e.Play{
				Text: waitingPlay, Ansible: version, Vars: map[string]any{"seconds": 1}, Race: version == testenv.Newest,
				Inventory: "host[01:20] ansible_connection=local", Args: []string{"--forks=20"},
			}.Start(t)
			run.Await(t, "Now waiting")
			if pids := run.Engines(); len(pids) != 1 {
				t.Errorf("want one engine, got %v", pids)
			}
			output, _ := run.Wait(t)
			if got := strings.Count(output, "changed=2 "); got != 20 {
				t.Errorf("%d of 20 hosts did their work:\n%s", got, output)
			}
			e2e.WantNoEngineSoon(t, run)
		})
	}
}

// This test runs alone because its time limit counts from the signal, and on a busy machine Ansible itself takes seconds to exit.
func TestEngineExitsWithStoppedRunAlone(t *testing.T) {
	for name, stop := range map[string]func(*e2e.Process, *testing.T){
		"interrupted": (*e2e.Process).Interrupt,
		"killed":      func(run *e2e.Process, t *testing.T) { run.Signal(t, syscall.SIGKILL) },
	} {
		t.Run(name, func(t *testing.T) {
			run := e2e.Play{Text: waitingPlay, Vars: map[string]any{"seconds": 120}, Inventory: "one ansible_connection=local"}.Start(t)
			run.Await(t, "Now waiting")
			if pids := run.Engines(); len(pids) != 1 {
				t.Fatalf("want one engine, got %v", pids)
			}
			stop(run, t)
			e2e.WantNoEngineSoon(t, run)
		})
	}
}

func TestEngineCrashFailsOnlyCurrentTask(t *testing.T) {
	t.Parallel()
	// The credential plugin is the engine's child, so it can kill the engine in the middle of a task.
	output := e2e.Play{Text: `
- hosts: localhost
  gather_facts: false
  tasks:
    - kubernetes.core.k8s_info:
        kind: Namespace
        kubeconfig:
          current-context: c
          contexts: [{name: c, context: {cluster: c, user: u}}]
          clusters: [{name: c, cluster: "{{ (lookup('file', lookup('env', 'KUBECONFIG')) | from_yaml).clusters[0].cluster }}"}]
          users:
            - name: u
              user: {exec: {apiVersion: client.authentication.k8s.io/v1beta1, command: sh, args: [-c, "kill -ABRT $PPID; sleep 5"]}}
      ignore_errors: true
    - kubernetes.core.k8s: {kind: ConfigMap, name: after, namespace: "{{ ns }}"}
`}.Pass(t)
	e2e.WantText(t, output, "The kubeplay engine ended during this task", "Its stderr", "SIGABRT", "changed=1 ", "ignored=1")
}

func TestEngineStartsUnderLongTempPath(t *testing.T) {
	t.Parallel()
	output := e2e.Play{
		Command: []string{"ansible", "localhost", "-m", "kubernetes.core.k8s_info", "-a", "kind=Namespace name=kube-system"},
		Env:     map[string]string{"ANSIBLE_LOCAL_TEMP": filepath.Join(t.TempDir(), strings.Repeat("long", 30))},
	}.Pass(t)
	e2e.WantText(t, output, `"api_found": true`)
}

func TestUnreachableHostTaskDoesNotRunOnController(t *testing.T) {
	t.Parallel()
	output := e2e.Play{Inventory: "far ansible_host=127.0.0.1 ansible_port=1", Text: `
- hosts: far
  gather_facts: false
  ignore_unreachable: true
  module_defaults:
    kubernetes.core.k8s: {kind: ConfigMap, name: a, namespace: "{{ ns }}"}
  tasks:
    - {kubernetes.core.k8s: {}}
    - {kubernetes.core.k8s: {}, delegate_to: localhost, register: made, failed_when: made is not changed}
`}.Pass(t)
	e2e.WantText(t, output, "UNREACHABLE", "changed=1 ")
}

// Ansible's workers inherit what the controller has imported, and each must compile everything else again.
func TestModuleLookupPreloadsActionPlugin(t *testing.T) {
	t.Parallel()
	const findModule = `
import sys
from ansible.plugins import loader
loader.init_plugin_loader()
loader.module_loader.find_plugin("kubernetes.core.k8s")
print(*sys.modules)`
	e2e.WantText(t, e2e.Play{Command: []string{"python", "-c", findModule}}.Pass(t), "kubeplay.core.plugins.action.task")
}

func TestTraceShowsAtVerbosity3UnlessNoLog(t *testing.T) {
	t.Parallel()
	run := e2e.Play{Args: []string{"-vvv"}, Text: `
- hosts: localhost
  gather_facts: false
  tasks:
    - kubernetes.core.k8s: {kind: ConfigMap, name: shown, namespace: "{{ ns }}"}
    - {kubernetes.core.k8s: {kind: ConfigMap, name: unseen, namespace: "{{ ns }}"}, no_log: true}
`}
	output := run.Pass(t)
	e2e.WantText(t, output, "kubeplay: server https://", ", context ", "/configmaps/shown 404 ", "/configmaps 201 ")
	run.Args = []string{"-vv"}
	if strings.Contains(output, "unseen") || strings.Contains(run.Pass(t), "kubeplay: ") {
		t.Errorf("no_log or a lower verbosity has a trace:\n%s", output)
	}
}

func TestProgressStaysOutOfStdout(t *testing.T) {
	t.Parallel()
	playbook := e2e.TempFile(t, "wait.yml", `
- hosts: localhost
  gather_facts: false
  tasks:
    - kubernetes.core.k8s_info: {kind: ConfigMap, namespace: default, name: never-made, wait: true, wait_timeout: 5}
      register: query
`)
	printed := filepath.Join(t.TempDir(), "stdout")
	e2e.WantText(t, e2e.Play{Command: []string{"/bin/sh", "-c", `ansible-playbook "$0" >"$1"`, playbook, printed}}.Pass(t), "never-made")
	stdout, err := os.ReadFile(printed)
	testfaults.Must(t, err)
	e2e.WantText(t, string(stdout), "PLAY RECAP")
	e2e.WantNoText(t, string(stdout), "never-made")
}
