//go:build integration

package tests

import (
	"encoding/json"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"kubeplay/tests/rig/testenv"
	"kubeplay/tests/rig/testfaults"
)

func TestWithRunsAPlaybookOnKubeplayAndLeavesNothing(t *testing.T) {
	t.Parallel()
	playbook := tempFile(t, "site.yml", `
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
		scratch := socketDir(t)
		env := map[string]string{"HOME": home, "TMPDIR": scratch, "ANSIBLE_COLLECTIONS_PATH": ""}
		output := play{Command: []string{installed(t).Binary, "with", "--", "ansible-playbook", playbook}, Ansible: ansible, Env: env}.pass(t)
		wantText(t, output, "ok=2 ")
		for _, pattern := range []string{scratch + "/kubeplay-with-*", home + "/.ansible/collections", home + "/.ansible/plugins"} {
			if left, _ := filepath.Glob(pattern); left != nil {
				t.Errorf("%s left %v", ansible, left)
			}
		}
	}
}

func TestWithPassesOnTheStatusAndSignals(t *testing.T) {
	t.Parallel()
	with := func(words ...string) *running {
		return play{Command: append([]string{installed(t).Binary, "with", "--"}, words...)}.start(t)
	}
	for want, words := range map[int][]string{7: {"sh", "-c", "exit 7"}, 127: {"no-such-program"}, -1: {"sh", "-c", "kill -TERM $$"}, 1: nil} {
		if output, code := with(words...).wait(t); code != want {
			t.Errorf("%v ended with %d, not %d:\n%s", words, code, want, output)
		}
	}
	run := with("sh", "-c", "trap 'exit 42' TERM; echo started; for i in $(seq 600); do sleep 0.1; done")
	run.await(t, "started")
	run.signal(t, syscall.SIGTERM)
	if output, code := run.wait(t); code != 42 {
		t.Errorf("the command did not get the signal, and ended with %d:\n%s", code, output)
	}
}

func TestWithStopsWhereACollectionsFolderWouldShadowIt(t *testing.T) {
	t.Parallel()
	playbook := tempFile(t, "site.yml", "[]")
	shadow := writeCollection(t, filepath.Join(filepath.Dir(playbook), "collections"), "kubernetes/core", "6.3.0")
	output := play{Command: []string{installed(t).Binary, "with", "--", "echo", "it ran", playbook}}.fail(t)
	wantText(t, output, shadow+" would shadow the drop-in")
	wantNoText(t, output, "it ran")
}

func TestCheckFailsOnlyIfATaskWould(t *testing.T) {
	t.Parallel()
	check := func(arguments ...string) play {
		return play{Command: append([]string{installed(t).Binary, "check"}, arguments...), Env: map[string]string{"KUBECONFIG": os.DevNull}}
	}
	differs := tempFile(t, "a.yml", "- name: Run\n  k8s_exec: {pod: p, namespace: n, command: ls}\n  check_mode: true\n")
	wantText(t, check(differs).pass(t), differs+":1: differs: k8s_exec is skipped in check mode", "check_mode: false")
	wantText(t, check(filepath.Join(testenv.Root(), "examples")).pass(t), "Failures: 0.")
	wantText(t, check(differs+".gone").fail(t), "no such file")
	wantText(t, check(tempFile(t, "vars.yml", "replicas: 2")).fail(t), "vars.yml: it is not a list of plays or tasks")

	hidden := tempFile(t, "c.yml", "- name: Apply\n  k8s: '{{ arguments }}'")
	wantText(t, check(hidden).pass(t), "1 of the tasks could not be judged", "-v lists them")
	wantText(t, check("-v", hidden).pass(t), hidden+":1: unjudged: Apply")
	wantText(t, check("-v", "--json", hidden).pass(t), `"unjudged_tasks"`, `"name": "Apply"`)

	var report map[string]any
	testfaults.Must(t, json.Unmarshal([]byte(check("--json", tempFile(t, "b.yml", "- k8s: {src: ftp://host/a.yml}")).fail(t)), &report))
	encoded, _ := json.Marshal(report)
	wantText(t, string(encoded), `"ok":false`, `"level":"fails","line":1,"message":"An ftp`, `"rule":"ftp"`, `"tasks":1,"unjudged":0`)
}
