//go:build integration && !nopods

package pods

import (
	"testing"

	"kubeplay/tests/rig/e2e"
)

// borrowing returns a play of inPods whose hosts have the test image with Python as their debug image.
func borrowing(name, hosts string) e2e.Play {
	p := inPods(name, hosts)
	p.Inventory += "ansible_kubectl_debug_image=registry.test/python:1\n"
	p.Args = []string{"--forks=12"}
	return p
}

func TestConnectionBorrowsPython(t *testing.T) {
	t.Parallel()
	p := borrowing("borrow", `
shell uid=1000060000 dir=/data sleep=sleep cat="cat /proc/self/environ" ansible_kubectl_namespace="{{ ns }}-restricted"
bare uid=65532 dir=/dev/shm sleep=/sleep cat="/sleep 0" ansible_python_interpreter=/opt/bin/python3 ansible_pipelining=false
`)
	p.Vars = map[string]any{"fetched": t.TempDir()}
	p.Pass(t)
}

func TestConnectionAddsDebugContainerOnlyIfItCanAndMust(t *testing.T) {
	t.Parallel()
	borrowing("borrow_limits", `
own want=^pong ansible_host=untouched ansible_kubectl_container=python
mistaken want="no Python on its PATH" ansible_host=untouched ansible_kubectl_container=python ansible_python_interpreter=/no/python3
check want="check mode adds none" ansible_host=untouched
reader want="reader.*pods/ephemeralcontainers" ansible_host=untouched ansible_kubectl_extra_args="--as reader"
blind want="permission to get the pod" ansible_host=untouched ansible_kubectl_container=master ansible_kubectl_extra_args="--as exec-only"
oc want="no shell.*ansible_oc_debug_image" ansible_connection=oc ansible_host=untouched ansible_oc_container=bare`+
		` ansible_oc_namespace="{{ ns }}"
first want=^pong ansible_host=dropped
second want=^pong ansible_host=dropped ansible_kubectl_stream_lifetime=0 ansible_kubectl_local_env_vars="{'ANOTHER': 'engine'}"
no_python want="busybox:1, which has no python3" ansible_host=dropped ansible_kubectl_debug_image=registry.test/busybox:1
no_shell want="ansible_kubectl_debug_image must be" ansible_host=dropped ansible_kubectl_debug_image=registry.test/bare:1
`).Pass(t)
}
