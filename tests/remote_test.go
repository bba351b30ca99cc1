//go:build integration && !nopods

package tests

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"

	"kubeplay/tests/rig/testcluster"
	"kubeplay/tests/rig/testenv"
	"kubeplay/tests/rig/testhost"
)

// sshHost starts a host on which only root has a kubeconfig.
func sshHost(t *testing.T) *testhost.Host {
	t.Helper()
	host, err := testhost.Start(suite, installed(t).Collections)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := host.Stop(); err != nil {
			t.Error(err)
		}
	})
	copyToHost(t, host, "root", "/run/homes/root/.kube/config", testcluster.Kubeconfig(t))
	return host
}

func copyToHost(t *testing.T, host *testhost.Host, owner, path, source string) {
	t.Helper()
	text, err := os.ReadFile(source)
	if err != nil {
		t.Fatal(err)
	}
	if err := host.Write(suite, owner, path, string(text)); err != nil {
		t.Fatal(err)
	}
}

// sshInventory makes each line a name for the host.
func sshInventory(host *testhost.Host, lines ...string) string {
	// Ansible's default adds compression, which costs seconds for each upload.
	lines = append(lines, "[all:vars]", "ansible_ssh_args=-o ControlMaster=auto -o ControlPersist=60s")
	for name, value := range host.Variables(testenv.Newest) {
		lines = append(lines, name+"="+value)
	}
	return strings.Join(lines, "\n") + "\n"
}

func wantUploads(t *testing.T, output string, want int) {
	t.Helper()
	if got := strings.Count(output, "> Uploading "); got != want {
		t.Errorf("got %d uploads, want %d", got, want)
	}
}

func TestTasksRunOverSSHAsRootWithTheHostsFiles(t *testing.T) {
	t.Parallel()
	host := sshHost(t)
	const manifest = "{apiVersion: v1, kind: ConfigMap, data: {from: host}}"
	for _, user := range []string{"deploy", "asked"} {
		if err := host.Write(suite, user, "/run/homes/"+user+"/object.yml", manifest); err != nil {
			t.Fatal(err)
		}
		copyToHost(t, host, "root", "/run/homes/"+user+"/admin.conf", testcluster.Kubeconfig(t))
	}
	output := play{
		File: "testdata/remote/tasks.yml",
		Inventory: sshInventory(host,
			"piped",
			"unpiped ansible_pipelining=false",
			"prompted ansible_user=asked ansible_become_password=open-sesame"),
		Env:  map[string]string{"TOKEN": "s3cret-of-the-task"},
		Args: []string{"-vvvv"},
	}.pass(t)
	// One for root, whichever fork comes first, and one for deploy.
	wantUploads(t, output, 2)
	wantNoText(t, output, "s3cret-of-the-task", "open-sesame")

	// The second task is one module run, on each host, and one more where sudo refuses pipelining.
	_, second, _ := strings.Cut(output, "TASK [Again]")
	second, _, _ = strings.Cut(second, "TASK [")
	if got := strings.Count(second, "Using module file"); got != 4 {
		t.Errorf("got %d module runs, want 4:\n%s", got, second)
	}
	if got := strings.Count(second, "> PUT "); got != 2 {
		t.Errorf("got %d files sent, want one to each host that refuses pipelining:\n%s", got, second)
	}
	traces := play{Command: host.Shell("sudo cat /run/sudo.log; sudo grep -rs s3cret /run/homes; true")}.pass(t)
	wantText(t, traces, "AnsiballZ_remote_task")
	wantNoText(t, traces, "s3cret")
}

func TestTheProgramIsPlacedSafelyOrTheObstacleIsNamed(t *testing.T) {
	t.Parallel()
	host := sshHost(t)
	output := play{
		File:      "testdata/remote/placing.yml",
		Inventory: sshInventory(host, "node"),
		Vars:      map[string]any{"processor": runtime.GOARCH},
		Ansible:   testenv.Oldest,
		Args:      []string{"-v"},
	}.pass(t)
	// Two users, a damaged copy, another kind of host, and the one that fills its disk.
	wantUploads(t, output, 5)
}

func TestBecomeOnLocalhostUsesRootsKubeconfigAndNeverPrompts(t *testing.T) {
	t.Parallel()
	host := sshHost(t)
	copyToHost(t, host, "deploy", "/run/homes/deploy/local.yml", "testdata/remote/local.yml")
	const bin = "/run/tools/" + testenv.Newest + "/bin"
	script := fmt.Sprintf("LC_ALL=C.UTF-8 ANSIBLE_COLLECTIONS_PATH=/run/collections %[1]s/python %[1]s/ansible-playbook local.yml", bin)
	// On a terminal, where a prompt would wait for ever.
	play{Command: host.Shell(script, "-tt")}.pass(t)
}

func TestInterruptingAnsibleCancelsARemoteTask(t *testing.T) {
	t.Parallel()
	host := sshHost(t)
	run := play{Inventory: sshInventory(host, "node ansible_pipelining=true"), Text: `
- hosts: node
  gather_facts: false
  become: true
  tasks:
    - kubernetes.core.k8s_info: {kind: ConfigMap, namespace: "{{ ns }}", name: never, wait: true, wait_timeout: 600}
`}.start(t)
	const running = `grep -qsaP 'kubeplay-\S+\x00task' /proc/[0-9]*/cmdline`
	play{Command: host.Shell("until " + running + "; do sleep 0.1; done")}.pass(t)
	run.interrupt(t)
	play{Command: host.Shell("while " + running + "; do sleep 0.1; done")}.pass(t)
}
