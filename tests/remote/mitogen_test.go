//go:build integration && !nopods

package remote

import (
	"fmt"
	"path/filepath"
	"regexp"
	"testing"

	"kubeplay/tests/rig/e2e"
	"kubeplay/tests/rig/testcluster"
	"kubeplay/tests/rig/testenv"
)

// mitogenPlaybook returns a shell command that runs Debian's Ansible under Debian's Mitogen, from a .tools directory.
func mitogenPlaybook(tools string) string {
	return fmt.Sprintf(`debian=%s/mitogen; triplet=$(uname -m)-linux-gnu
		export LD_LIBRARY_PATH=$debian/usr/lib/$triplet:$debian/lib/$triplet ANSIBLE_STRATEGY=mitogen_linear
		export ANSIBLE_STRATEGY_PLUGINS=$debian/usr/lib/python3/dist-packages/ansible_mitogen/plugins/strategy
		exec $debian/usr/bin/python3 $debian/usr/bin/ansible-playbook`, tools)
}

func TestTasksRunUnderMitogen(t *testing.T) {
	t.Parallel()
	host := e2e.SSHHost(t)
	// Debian's Mitogen needs a Python of the same age on the host.
	const python = "ansible_python_interpreter=/run/tools/mitogen/usr/bin/python3"

	t.Run("over SSH", func(t *testing.T) {
		overSSH := e2e.Play{File: "../testdata/remote/mitogen.yml", Inventory: e2e.SSHInventory(host, "node "+python)}
		script := mitogenPlaybook(filepath.Join(testenv.Root(), ".tools")) + ` "$@"`
		overSSH.Command = append([]string{"/bin/sh", "-c", script}, overSSH.PlaybookCommand(t)...)
		overSSH.Command = append(overSSH.Command, "-v")
		output := overSSH.Pass(t)
		e2e.WantText(t, output, "skipped=0 ")
		// The forward ends with Mitogen's process on the host, which shares this machine's network.
		e2e.WantPortClosedSoon(t, regexp.MustCompile(`"local_port": (\d+)`).FindStringSubmatch(output)[1])
	})
	t.Run("on localhost", func(t *testing.T) {
		e2e.CopyToHost(t, host, "deploy", "/run/homes/deploy/mitogen.yml", "../testdata/remote/mitogen.yml")
		script := fmt.Sprintf("export LC_ALL=C.UTF-8 ANSIBLE_COLLECTIONS_PATH=/run/collections; "+
			"%s mitogen.yml -i localhost, -c local -e ns=%s -e %s",
			mitogenPlaybook("/run/tools"), testcluster.Namespace(t), python)
		e2e.WantText(t, e2e.Play{Command: host.Shell(script)}.Pass(t), "skipped=0 ", "changed=3 ")
	})
}
