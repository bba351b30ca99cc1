//go:build integration && !nopods

package remote

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"kubeplay/tests/rig/e2e"
	"kubeplay/tests/rig/testcluster"
	"kubeplay/tests/rig/testenv"
	"kubeplay/tests/rig/testhost"
)

// wantUploads fails the test unless verbose output shows that the binary was uploaded want times.
func wantUploads(t *testing.T, output string, want int) {
	t.Helper()
	if got := strings.Count(output, "> Uploading "); got != want {
		t.Errorf("got %d uploads, want %d", got, want)
	}
}

func TestSSHTasksRunAsRootWithHostFiles(t *testing.T) {
	t.Parallel()
	host := e2e.SSHHost(t)
	const manifest = "{apiVersion: v1, kind: ConfigMap, data: {from: host}}"
	for _, user := range []string{"deploy", "asked"} {
		if err := host.Write(e2e.Context(), user, "/run/homes/"+user+"/object.yml", manifest); err != nil {
			t.Fatal(err)
		}
		e2e.CopyToHost(t, host, "root", "/run/homes/"+user+"/admin.conf", testcluster.Kubeconfig(t))
	}
	output := e2e.Play{
		File: "../testdata/remote/tasks.yml",
		Inventory: e2e.SSHInventory(host,
			"piped",
			"unpiped ansible_pipelining=false",
			"prompted ansible_user=asked ansible_become_password=open-sesame"),
		Env:  map[string]string{"TOKEN": "s3cret-of-the-task"},
		Args: []string{"-vvvv"},
	}.Pass(t)
	// One for root, whichever fork comes first, and one for deploy.
	wantUploads(t, output, 2)
	e2e.WantNoText(t, output, "s3cret-of-the-task", "open-sesame")

	// The second task needs no module where its input can be piped. The two other hosts run one each.
	_, second, _ := strings.Cut(output, "TASK [Again]")
	second, _, _ = strings.Cut(second, "TASK [")
	if got := strings.Count(second, "Using module file"); got != 2 {
		t.Errorf("got %d module runs, want 2:\n%s", got, second)
	}
	if got := strings.Count(second, "> PUT "); got != 2 {
		t.Errorf("got %d files sent, want one to each host that has no pipelining:\n%s", got, second)
	}
	traces := e2e.Play{Command: host.Shell("sudo cat /run/sudo.log; sudo grep -rs s3cret /run/homes; true")}.Pass(t)
	e2e.WantText(t, traces, "AnsiballZ_remote_task")
	e2e.WantNoText(t, traces, "s3cret")
}

func TestSSHApplicationIsDeployedAndReached(t *testing.T) {
	t.Parallel()
	host := e2e.SSHHost(t)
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
		if err := host.Write(e2e.Context(), "root", "/run/homes/root/app/"+name, manifest); err != nil {
			t.Fatal(err)
		}
	}
	e2e.Play{File: "../testdata/remote/application.yml", Inventory: e2e.SSHInventory(host, "node")}.Pass(t)
}

func TestBinaryUploadIsSafeOrExplainsFailure(t *testing.T) {
	t.Parallel()
	host := e2e.SSHHost(t)
	output := e2e.Play{
		File:      "../testdata/remote/placing.yml",
		Inventory: e2e.SSHInventory(host, "node"),
		Vars:      map[string]any{"processor": runtime.GOARCH},
		Ansible:   testenv.Oldest,
		Args:      []string{"-v"},
	}.Pass(t)
	// There is one upload for each of two users, one to replace a damaged copy, one for another kind of host, and one that fills the disk.
	wantUploads(t, output, 5)
}

func TestBecomeOnLocalhostUsesRootKubeconfigWithoutPrompt(t *testing.T) {
	t.Parallel()
	host := e2e.SSHHost(t)
	e2e.CopyToHost(t, host, "deploy", "/run/homes/deploy/local.yml", "../testdata/remote/local.yml")
	const bin = "/run/tools/" + testenv.Newest + "/bin"
	script := fmt.Sprintf("LC_ALL=C.UTF-8 ANSIBLE_COLLECTIONS_PATH=/run/collections %[1]s/python %[1]s/ansible-playbook local.yml", bin)
	// On a terminal, where a prompt would wait for ever.
	e2e.Play{Command: host.Shell(script, "-tt")}.Pass(t)
	// The engine ends with the run, long before its idle time.
	e2e.Play{Command: host.Shell(`for i in $(seq 150); do [ "$(` + testhost.Engines + `)" ] || exit 0; sleep 0.1; done; exit 1`)}.Pass(t)
}

func TestInterruptCancelsRemoteTask(t *testing.T) {
	t.Parallel()
	host := e2e.SSHHost(t)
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
		run := e2e.Play{
			Inventory: e2e.SSHInventory(host, "node ansible_pipelining="+piped),
			Vars:      map[string]any{"server": silent.URL},
			Text: `
- hosts: node
  gather_facts: false
  tasks:
    - kubernetes.core.k8s_info: {kind: ConfigMap, host: "{{ server }}", request_timeout: 600}
`,
		}.Start(t)
		select {
		case <-arrived:
		case <-run.Done:
			t.Fatalf("the task never reached the server:\n%s", run.Output())
		}
		run.Interrupt(t)
		select {
		case <-cancelled:
		case <-time.After(time.Minute):
			t.Fatal("the task was not cancelled")
		}
	}
}
