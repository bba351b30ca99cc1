//go:build integration && !nopods

package tests

import (
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"regexp"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/util/cert"

	"kubeplay/tests/rig/testcluster"
	"kubeplay/tests/rig/testfaults"
)

var idle = flag.Duration("idle", 0, "how long a forward, and a connection through it, stay unused")

const forwardPlay = `
- hosts: all
  gather_facts: false
  tasks:
    - kubeplay.core.k8s:
        wait: true
        definition:
          kind: Pod
          metadata: {name: web, namespace: "{{ ns }}"}
          spec:
            terminationGracePeriodSeconds: 0
            containers:
              - name: main
                image: registry.test/busybox:1
                command: [nc, -ll, -p, "7", -e, cat]
                readinessProbe: {tcpSocket: {port: 7}, periodSeconds: 1}
    - {kubeplay.core.k8s_port_forward: {pod: web, namespace: "{{ ns }}", port: 7}, register: echo}
    - ansible.builtin.debug: {msg: "port {{ echo.local_port }}."}
    - {kubeplay.core.k8s_info: {kind: ConfigMap, name: go-on, namespace: "{{ ns }}", wait_count: 1, wait_timeout: 3600}}
`

func TestAForwardLastsExactlyAsLongAsItsRun(t *testing.T) {
	t.Parallel()
	host := sshHost(t)
	for name, c := range map[string]struct {
		inventory string
		killed    bool
	}{
		"local and killed":     {"here ansible_connection=local", true},
		"remote and killed":    {sshInventory(host, "there ansible_become=true"), true},
		"remote and not piped": {sshInventory(host, "there ansible_become=true ansible_pipelining=false"), false},
	} {
		t.Run(name, func(t *testing.T) {
			if *idle > 0 {
				t.Parallel()
			}
			namespace := testcluster.Namespace(t)
			run := play{Text: forwardPlay, Inventory: c.inventory, Vars: map[string]any{"ns": namespace}, Limit: defaultLimit + *idle}.start(t)
			run.await(t, "TASK [kubeplay.core.k8s_info]")
			address := "127.0.0.1:" + regexp.MustCompile(`port (\d+)\.`).FindStringSubmatch(run.output())[1]
			dial := func() (net.Conn, error) { return new(net.Dialer).DialContext(t.Context(), "tcp", address) }
			early, err := dial()
			testfaults.Must(t, err)
			wantEcho(t, early)
			time.Sleep(*idle)
			late, err := dial()
			testfaults.Must(t, err)
			wantEcho(t, early)
			wantEcho(t, late)

			if c.killed {
				testfaults.Must(t, syscall.Kill(run.Pid, syscall.SIGKILL))
			} else {
				play{Command: []string{installed(t).Binary, "run", "k8s", tempFile(t, "task.yml", "{kind: ConfigMap, name: go-on, namespace: "+namespace+"}")}}.pass(t)
				if output, code := run.wait(t); code != 0 {
					t.Fatal(output)
				}
			}
			ended := time.Now()
			_ = late.SetReadDeadline(ended.Add(time.Minute))
			_, _ = io.Copy(io.Discard, late)
			if _, err := dial(); err == nil {
				t.Errorf("%s still listens", address)
			}
			t.Logf("the forward ended %s after its run", time.Since(ended))
		})
	}
}

func wantEcho(t *testing.T, conn net.Conn) {
	t.Helper()
	_ = conn.SetDeadline(time.Now().Add(time.Minute))
	answer := make([]byte, 5)
	_, _ = fmt.Fprint(conn, "hello")
	if _, err := io.ReadFull(conn, answer); err != nil || string(answer) != "hello" {
		t.Fatalf("the echo is %q: %v", answer, err)
	}
}

func TestAJobStartsOnceDespiteALostAnswerAndGoesAtCtrlC(t *testing.T) {
	t.Parallel()
	namespace := testcluster.Namespace(t)
	var creates atomic.Int32
	front := testcluster.Front(t, func(w http.ResponseWriter, r *http.Request, cluster http.Handler) {
		if r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/jobs") && creates.Add(1) == 1 {
			testfaults.LoseResponse(w, r, cluster)
		}
		cluster.ServeHTTP(w, r)
	})
	run := play{Vars: map[string]any{"ns": namespace, "front": front}, Text: `
- hosts: localhost
  gather_facts: false
  tasks:
    - kubeplay.core.k8s_job: {namespace: "{{ ns }}", host: "{{ front }}", api_key: dummy, image: "registry.test/busybox:1", argv: [sleep, "600"]}
`}.start(t)
	run.await(t, "1 active")
	jobs := func() int {
		list, err := kubernetes.NewForConfigOrDie(testfaults.Admin(t)).BatchV1().Jobs(namespace).List(t.Context(), metav1.ListOptions{})
		testfaults.Must(t, err)
		return len(list.Items)
	}
	if jobs() != 1 || creates.Load() != 1 {
		t.Errorf("%d creates made %d Jobs", creates.Load(), jobs())
	}
	run.interrupt(t)
	for deadline := time.Now().Add(time.Minute); jobs() > 0; time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the Job is still there")
		}
	}
}

func TestARequestGoesOverAWebSocketWhereSPDYIsBlocked(t *testing.T) {
	t.Parallel()
	front := testcluster.Front(t, func(w http.ResponseWriter, r *http.Request, cluster http.Handler) {
		if strings.HasPrefix(r.Header.Get("Upgrade"), "SPDY") {
			http.Error(w, "no SPDY", http.StatusBadRequest)
			return
		}
		cluster.ServeHTTP(w, r)
	})
	wantText(t, play{Vars: map[string]any{"front": front}, Args: []string{"-v"}, Race: true, Text: `
- hosts: localhost
  gather_facts: false
  tasks:
    - kubeplay.core.k8s:
        wait: true
        definition:
          kind: Pod
          metadata: {name: web, namespace: "{{ ns }}"}
          spec: {terminationGracePeriodSeconds: 0, containers: [{name: main, image: "registry.test/busybox:1", readinessProbe: {tcpSocket: {port: 80}, periodSeconds: 1}}]}
    - kubeplay.core.k8s_uri: {namespace: "{{ ns }}", host: "{{ front }}", api_key: dummy, pod: web, port: 80, return_content: true}
`}.pass(t), `"content": "ok\n"`)
}

func TestARequestOverTLSChecksTheServicesName(t *testing.T) {
	t.Parallel()
	namespace := testcluster.Namespace(t)
	chain, key, err := cert.GenerateSelfSignedCertKey("web."+namespace+".svc", nil, []string{"shop.test"})
	testfaults.Must(t, err)
	play{File: "testdata/https.yml", Vars: map[string]any{
		"ns": namespace, "chain": string(chain), "key": string(key), "chain_file": tempFile(t, "ca.crt", string(chain)),
	}}.pass(t)
}
