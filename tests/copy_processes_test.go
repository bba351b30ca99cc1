//go:build integration && !nopods

package tests

import (
	"os"
	"testing"

	"kubeplay/internal/pod/transfer"
	"kubeplay/tests/rig/testfaults"
)

const endlessCopies = `
- hosts: localhost
  gather_facts: false
  module_defaults:
    kubeplay.core.k8s_cp: {namespace: "{{ ns }}", pod: box, container: user, state: from_pod, remote_path: /work/endless/, local_path: "{{ twin }}"}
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

// endedCopyLeavesNoProcess would see zombies too, since the container's first process reaps nothing.
func (b copyBox) endedCopyLeavesNoProcess(t *testing.T) {
	const size = 1 << 40
	b.sh(t, "mkdir /work/endless; truncate -s 1024G /work/endless/file")
	defer b.sh(t, "rm -r /work/endless")
	twin := writeTree(t, map[string]string{"file": ""})
	testfaults.Must(t, os.Truncate(twin+"/file", size))
	user := copyBox{root: b.user}

	cut := cutAfter(t, b.user, 1<<20)
	for _, path := range []string{"/work/endless/file", "/work/endless"} {
		if _, err := transfer.Get(t.Context(), cut, path, t.TempDir(), transfer.Options{}); err == nil {
			t.Fatalf("%s came out whole", path)
		}
	}
	run := play{Text: endlessCopies, Vars: map[string]any{"ns": b.user.Namespace, "twin": twin + "/"}}.start(t)
	run.await(t, "Read until Ctrl-C")
	user.await(t, "ps -o comm | grep -cx tar", "1\n")
	run.interrupt(t)
	// The three shells are the debug container's, this script's and its subshell.
	user.await(t, "ps -o comm >/work/processes; grep -cx sh /work/processes; grep -x -e tar -e cat -e sha256sum /work/processes", "3\n")
}
