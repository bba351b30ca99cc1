//go:build integration && !nopods

package pods

import (
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"k8s.io/client-go/util/cert"

	"kubeplay/tests/rig/e2e"
	"kubeplay/tests/rig/testcluster"
	"kubeplay/tests/rig/testfaults"
)

var idle = flag.Duration("idle", 0, "how long a forward, and a connection through it, stay unused")

// forwardPlay opens a forward to an echo server, prints its port, and waits for the ConfigMap go-on.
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

func TestForwardLastsAsLongAsItsRun(t *testing.T) {
	t.Parallel()
	host := e2e.SSHHost(t)
	for name, c := range map[string]struct {
		inventory string
		killed    bool
	}{
		"local and killed":     {"here ansible_connection=local", true},
		"remote and killed":    {e2e.SSHInventory(host, "there ansible_become=true"), true},
		"remote and not piped": {e2e.SSHInventory(host, "there ansible_become=true ansible_pipelining=false"), false},
	} {
		t.Run(name, func(t *testing.T) {
			if *idle > 0 {
				t.Parallel()
			}
			namespace := testcluster.Namespace(t)
			run := e2e.Play{
				Text:      forwardPlay,
				Inventory: c.inventory,
				Vars:      map[string]any{"ns": namespace},
				Limit:     e2e.DefaultLimit + *idle,
			}.Start(t)
			run.Await(t, "TASK [kubeplay.core.k8s_info]")
			address := "127.0.0.1:" + regexp.MustCompile(`port (\d+)\.`).FindStringSubmatch(run.Output())[1]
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
				task := e2e.TempFile(t, "task.yml", "{kind: ConfigMap, name: go-on, namespace: "+namespace+"}")
				e2e.Play{Command: []string{e2e.Installed(t).Binary, "run", "k8s", task}}.Pass(t)
				if output, code := run.Wait(t); code != 0 {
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

// wantEcho fails the test unless the connection sends back what is written to it.
func wantEcho(t *testing.T, conn net.Conn) {
	t.Helper()
	_ = conn.SetDeadline(time.Now().Add(time.Minute))
	echo := make([]byte, 5)
	_, _ = fmt.Fprint(conn, "hello")
	if _, err := io.ReadFull(conn, echo); err != nil || string(echo) != "hello" {
		t.Fatalf("the echo is %q: %v", echo, err)
	}
}

func TestURIUsesWebSocketWhenSPDYIsBlocked(t *testing.T) {
	t.Parallel()
	front := testcluster.Front(t, func(w http.ResponseWriter, r *http.Request, cluster http.Handler) {
		if strings.HasPrefix(r.Header.Get("Upgrade"), "SPDY") {
			http.Error(w, "no SPDY", http.StatusBadRequest)
			return
		}
		cluster.ServeHTTP(w, r)
	})
	e2e.WantText(t, e2e.Play{Vars: map[string]any{"front": front}, Args: []string{"-v"}, Race: true, Text: `
- hosts: localhost
  gather_facts: false
  tasks:
    - kubeplay.core.k8s:
        wait: true
        definition:
          kind: Pod
          metadata: {name: web, namespace: "{{ ns }}"}
          spec:
            terminationGracePeriodSeconds: 0
            containers: [{name: main, image: "registry.test/busybox:1", readinessProbe: {tcpSocket: {port: 80}, periodSeconds: 1}}]
    - kubeplay.core.k8s_uri: {namespace: "{{ ns }}", host: "{{ front }}", api_key: dummy, pod: web, port: 80, return_content: true}
`}.Pass(t), `"content": "ok\n"`)
}

func TestURIVerifiesServiceNameOverTLS(t *testing.T) {
	t.Parallel()
	namespace := testcluster.Namespace(t)
	chain, key, err := cert.GenerateSelfSignedCertKey("web."+namespace+".svc", nil, []string{"shop.test"})
	testfaults.Must(t, err)
	e2e.Play{File: "../testdata/https.yml", Vars: map[string]any{
		"ns": namespace, "chain": string(chain), "key": string(key), "chain_file": e2e.TempFile(t, "ca.crt", string(chain)),
	}}.Pass(t)
}
