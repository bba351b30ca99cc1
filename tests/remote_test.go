//go:build integration && !nopods

package tests

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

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

	// The second task needs no module where its input can be piped. The two other hosts run one each.
	_, second, _ := strings.Cut(output, "TASK [Again]")
	second, _, _ = strings.Cut(second, "TASK [")
	if got := strings.Count(second, "Using module file"); got != 2 {
		t.Errorf("got %d module runs, want 2:\n%s", got, second)
	}
	if got := strings.Count(second, "> PUT "); got != 2 {
		t.Errorf("got %d files sent, want one to each host that refuses pipelining:\n%s", got, second)
	}
	traces := play{Command: host.Shell("sudo cat /run/sudo.log; sudo grep -rs s3cret /run/homes; true")}.pass(t)
	wantText(t, traces, "AnsiballZ_remote_task")
	wantNoText(t, traces, "s3cret")
}

func TestAnApplicationIsManagedAndReachedFromAHost(t *testing.T) {
	t.Parallel()
	host := sshHost(t)
	for name, manifest := range map[string]string{
		"settings.yml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}",
		"web.yml": `
apiVersion: v1
kind: Pod
metadata: {name: web, labels: {app: web}}
spec:
  terminationGracePeriodSeconds: 0
  volumes: [{name: data, emptyDir: {}}]
  containers:
    - {name: main, image: "registry.test/busybox:1", readinessProbe: {tcpSocket: {port: 80}, periodSeconds: 1}}
    - {name: bare, image: "registry.test/bare:1", volumeMounts: [{name: data, mountPath: /data}]}
`,
	} {
		if err := host.Write(suite, "root", "/run/homes/root/app/"+name, manifest); err != nil {
			t.Fatal(err)
		}
	}
	play{File: "testdata/remote/application.yml", Inventory: sshInventory(host, "node")}.pass(t)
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
	// The engine ends with the run, long before its idle time.
	play{Command: host.Shell(`for i in $(seq 150); do [ "$(` + testhost.Engines + `)" ] || exit 0; sleep 0.1; done; exit 1`)}.pass(t)
}

func TestInterruptingAnsibleCancelsARemoteTask(t *testing.T) {
	t.Parallel()
	host := sshHost(t)
	for _, piped := range []string{"true", "false"} {
		arrived := make(chan struct{})
		cancelled := make(chan struct{})
		arrive := sync.OnceFunc(func() { close(arrived) })
		cancel := sync.OnceFunc(func() { close(cancelled) })
		silent := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
			arrive()
			<-request.Context().Done()
			cancel()
		}))
		t.Cleanup(func() {
			silent.CloseClientConnections()
			silent.Close()
		})
		run := play{Inventory: sshInventory(host, "node ansible_pipelining="+piped), Vars: map[string]any{"server": silent.URL}, Text: `
- hosts: node
  gather_facts: false
  tasks:
    - kubernetes.core.k8s_info: {kind: ConfigMap, host: "{{ server }}", request_timeout: 600}
`}.start(t)
		select {
		case <-arrived:
		case <-run.done:
			t.Fatalf("the task never reached the server:\n%s", run.output())
		}
		run.interrupt(t)
		select {
		case <-cancelled:
		case <-time.After(time.Minute):
			t.Fatal("the task goes on")
		}
	}
}
