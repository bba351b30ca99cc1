//go:build integration && !nopods

package pods

import (
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"kubeplay/tests/rig/e2e"
	"kubeplay/tests/rig/testcluster"
	"kubeplay/tests/rig/testenv"
	"kubeplay/tests/rig/testfaults"
)

const echoPod = `
kind: Pod
name: echo
namespace: NAMESPACE
wait: true
definition:
  spec:
    terminationGracePeriodSeconds: 0
    containers:
      - name: main
        image: registry.test/python:1
        command: [python3, -c, SERVER]
        readinessProbe: {tcpSocket: {port: 8000}, periodSeconds: 1}
`

func TestPortCallers(t *testing.T) {
	t.Parallel()
	namespace := testcluster.Namespace(t)
	server, err := os.ReadFile("../playbooks/pods/files/echo.py")
	testfaults.Must(t, err)
	task := strings.NewReplacer("NAMESPACE", namespace, "SERVER", strconv.Quote(string(server))).Replace(echoPod)
	e2e.Play{Command: []string{e2e.Installed(t).Binary, "run", "k8s", e2e.TempFile(t, "pod.yml", task)}}.Pass(t)
	t.Run("A script that captures a forward keeps it until it ends", func(t *testing.T) { capturedForwardLasts(t, namespace) })
	t.Run("Extreme JSON does not crash a run", func(t *testing.T) { extremeJSONArrives(t, namespace) })
}

// capturingScript opens and closes forwards with `kubeplay run` inside command substitutions.
// It also passes the forward, as descriptor 3, a copy of the pipe that the shell reads until EOF.
const capturingScript = `
set -eu
binary=$1 target="namespace: $2, pod: echo, port: 8000"
open() { echo "{$target}" | "$@" "$binary" run k8s_port_forward 3>&1 | grep -e local_port -e '"changed"' | tr -d '\n'; }
echo "first $(open)"
sleep 1
echo "again $(open timeout 60)"
echo "{$target, state: absent}" | "$binary" run k8s_port_forward | sed 's/^/closed/'
echo "last $(open timeout 60)"
sleep 1
echo "still $(open)"
`

func capturedForwardLasts(t *testing.T, namespace string) {
	for _, shell := range []string{"/bin/sh", "/bin/bash"} {
		output := e2e.Play{Command: []string{shell, e2e.TempFile(t, "script", capturingScript), e2e.Installed(t).Binary, namespace}}.Pass(t)
		e2e.WantText(t, output, `first   "changed": true`, `again   "changed": false`, `closed  "changed": true`, `last   "changed": true`,
			`still   "changed": false`)
		e2e.WantPortClosedSoon(t, regexp.MustCompile(`still .*: (\d+)`).FindStringSubmatch(output)[1])
	}
}

const extremeJSONPlay = `
- hosts: all
  gather_facts: false
  tasks:
    - kubeplay.core.k8s_uri: {namespace: "{{ ns }}", pod: echo, port: 8000, method: POST, path: /mirror, body: "{{ document }}"}
      register: asked
    - ansible.builtin.set_fact: {got: "{{ asked.json }}"}
    - ansible.builtin.debug: {var: got}
    - ansible.builtin.assert:
        that:
          - got.exact == 2 ** 100 and got.long | length == 5000 and got.overflow == '-1e999' and got.half == '\uFFFD'
          - got.arrays | flatten | first is match('[[]') and got.objects | to_json | length > 20000
`

func extremeJSONArrives(t *testing.T, namespace string) {
	// The first space keeps an older Ansible from reading the text as data.
	document := ` {"exact": 1267650600228229401496703205376, "long": ` + strings.Repeat("9", 5000) +
		`, "overflow": -1e999, "half": "\ud800", ` +
		`"arrays": ` + strings.Repeat("[", 11000) + strings.Repeat("]", 11000) +
		`, "objects": ` + strings.Repeat(`{"a":`, 4000) + "1" + strings.Repeat("}", 4000) + "}"
	inventory := e2e.SSHInventory(e2e.SSHHost(t), "piped ansible_become=true", "unpiped ansible_become=true ansible_pipelining=false")
	for _, ansible := range []string{testenv.Newest, testenv.Oldest} {
		output := e2e.Play{
			Text: extremeJSONPlay, Ansible: ansible, Inventory: "here ansible_connection=local\n" + inventory, Args: []string{"-v"},
			Vars: map[string]any{"ns": namespace, "document": document},
		}.Pass(t)
		e2e.WantText(t, output, "too large for Python", "levels deep")
	}
}
