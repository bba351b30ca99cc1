//go:build integration && !nopods

package pods

import (
	"os"
	"testing"

	"kubeplay/internal/pod/transfer"
	"kubeplay/tests/rig/e2e"
	"kubeplay/tests/rig/testfaults"
)

// endlessCopies starts copies of a 1 TiB sparse file, which end only by a timeout or at Ctrl-C.
const endlessCopies = `
- hosts: localhost
  gather_facts: false
  module_defaults:
    kubeplay.core.k8s_cp:
      {namespace: "{{ ns }}", pod: box, container: user, state: from_pod, remote_path: /work/endless/, local_path: "{{ twin }}"}
  tasks:
    - name: Run out of time while both sides hash a file, and while one goes in
      kubeplay.core.k8s_cp: "{{ item | combine({'copy_timeout': 1}) }}"
      loop: [{remote_path: /work/endless/file}, {state: to_pod, remote_path: /work/arriving}]
      register: late
      failed_when: "'copy_timeout' not in late.msg"
    - kubeplay.core.k8s_cp: {debug_image: "registry.test/busybox:1", remote_path: /www/index.html}
    - name: Read until Ctrl-C
      kubeplay.core.k8s_cp: {debug_image: "registry.test/busybox:1"}
      check_mode: true
`

// endedCopyLeavesNoProcess cuts, times out and interrupts copies, and checks that none leaves a process in the pod.
// It would see zombies too, since the container's first process reaps nothing.
func (b copyBox) endedCopyLeavesNoProcess(t *testing.T) {
	const size = 1 << 40
	b.Run(t, "mkdir /work/endless; truncate -s 1024G /work/endless/file")
	defer b.Run(t, "rm -r /work/endless")
	twin := e2e.WriteTree(t, map[string]string{"file": ""})
	testfaults.Must(t, os.Truncate(twin+"/file", size))
	user := e2e.Box{Root: b.User}

	cut := cutAfter(t, b.User, 1<<20)
	for _, path := range []string{"/work/endless/file", "/work/endless"} {
		if _, err := transfer.Get(t.Context(), cut, path, t.TempDir(), transfer.Options{}); err == nil {
			t.Fatalf("%s was copied despite the cut", path)
		}
	}
	run := e2e.Play{Text: endlessCopies, Vars: map[string]any{"ns": b.User.Namespace, "twin": twin + "/"}}.Start(t)
	run.Await(t, "Read until Ctrl-C")
	user.Await(t, "ps -o comm | grep -cx tar", "1\n")
	run.Interrupt(t)
	// The three shells are the debug container's, this script's and its subshell.
	user.Await(t, "ps -o comm >/work/processes; grep -cx sh /work/processes; grep -x -e tar -e cat -e sha256sum /work/processes", "3\n")
}
