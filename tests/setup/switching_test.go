//go:build integration

package setup

import (
	"encoding/json"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"kubeplay/tests/rig/e2e"
	"kubeplay/tests/rig/testenv"
	"kubeplay/tests/rig/testfaults"
)

func TestWithRunsPlaybookAndLeavesNoFiles(t *testing.T) {
	t.Parallel()
	playbook := e2e.TempFile(t, "site.yml", `
- hosts: localhost
  gather_facts: false
  tasks:
    - k8s_info: {kind: Namespace, name: default}
      register: found
    - kubernetes.core.k8s_cluster_info: {}
      failed_when: found.resources | length != 1
`)
	for _, ansible := range []string{testenv.Newest, testenv.Legacy} {
		home := t.TempDir()
		scratch := e2e.SocketDir(t)
		env := map[string]string{"HOME": home, "TMPDIR": scratch, "ANSIBLE_COLLECTIONS_PATH": ""}
		output := e2e.Play{
			Command: []string{e2e.Installed(t).Binary, "with", "--", "ansible-playbook", playbook},
			Ansible: ansible,
			Env:     env,
		}.Pass(t)
		e2e.WantText(t, output, "ok=2 ")
		for _, pattern := range []string{scratch + "/kubeplay-with-*", home + "/.ansible/collections", home + "/.ansible/plugins"} {
			if left, _ := filepath.Glob(pattern); left != nil {
				t.Errorf("%s left %v", ansible, left)
			}
		}
	}
}

func TestWithForwardsExitStatusAndSignals(t *testing.T) {
	t.Parallel()
	with := func(words ...string) *e2e.Process {
		return e2e.Play{Command: append([]string{e2e.Installed(t).Binary, "with", "--"}, words...)}.Start(t)
	}
	commandByStatus := map[int][]string{7: {"sh", "-c", "exit 7"}, 127: {"no-such-command"}, -1: {"sh", "-c", "kill -TERM $$"}, 1: nil}
	for want, words := range commandByStatus {
		if output, code := with(words...).Wait(t); code != want {
			t.Errorf("%v ended with %d, not %d:\n%s", words, code, want, output)
		}
	}
	run := with("sh", "-c", "trap 'exit 42' TERM; echo started; for i in $(seq 600); do sleep 0.1; done")
	run.Await(t, "started")
	run.Signal(t, syscall.SIGTERM)
	if output, code := run.Wait(t); code != 42 {
		t.Errorf("the command did not get the signal, and ended with %d:\n%s", code, output)
	}
}

func TestWithRejectsShadowingCollections(t *testing.T) {
	t.Parallel()
	playbook := e2e.TempFile(t, "site.yml", "[]")
	shadow := writeCollection(t, filepath.Join(filepath.Dir(playbook), "collections"), "kubernetes/core", "6.3.0")
	output := e2e.Play{Command: []string{e2e.Installed(t).Binary, "with", "--", "echo", "it ran", playbook}}.Fail(t)
	e2e.WantText(t, output, shadow+" would shadow the drop-in")
	e2e.WantNoText(t, output, "it ran")
}

func TestCheckFailsOnlyIfTaskWould(t *testing.T) {
	t.Parallel()
	check := func(arguments ...string) e2e.Play {
		return e2e.Play{
			Command: append([]string{e2e.Installed(t).Binary, "check"}, arguments...),
			Env:     map[string]string{"KUBECONFIG": os.DevNull},
		}
	}
	differs := e2e.TempFile(t, "a.yml", "- name: Run\n  k8s_exec: {pod: p, namespace: n, command: ls}\n  check_mode: true\n")
	e2e.WantText(t, check(differs).Pass(t), differs+":1: differs: k8s_exec is skipped in check mode", "check_mode: false")
	e2e.WantText(t, check(filepath.Join(testenv.Root(), "examples")).Pass(t), "Failures: 0.")
	e2e.WantText(t, check(differs+".gone").Fail(t), "no such file")
	e2e.WantText(t, check(e2e.TempFile(t, "vars.yml", "replicas: 2")).Fail(t), "vars.yml: it is not a list of plays or tasks")

	hidden := e2e.TempFile(t, "c.yml", "- name: Apply\n  k8s: '{{ arguments }}'")
	e2e.WantText(t, check(hidden).Pass(t), "1 of the tasks could not be checked", "-v lists them")
	e2e.WantText(t, check("-v", hidden).Pass(t), hidden+":1: unjudged: Apply")
	e2e.WantText(t, check("-v", "--json", hidden).Pass(t), `"unjudged_tasks"`, `"name": "Apply"`)

	var report map[string]any
	output := check("--json", e2e.TempFile(t, "b.yml", "- k8s: {src: ftp://host/a.yml}")).Fail(t)
	testfaults.Must(t, json.Unmarshal([]byte(output), &report))
	encoded, _ := json.Marshal(report)
	e2e.WantText(t, string(encoded), `"ok":false`, `"level":"fails","line":1,"message":"An ftp`, `"rule":"ftp"`, `"tasks":1,"unjudged":0`)
}
