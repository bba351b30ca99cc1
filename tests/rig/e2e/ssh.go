package e2e

import (
	"os"
	"strings"
	"testing"

	"kubeplay/tests/rig/testcluster"
	"kubeplay/tests/rig/testenv"
	"kubeplay/tests/rig/testfaults"
	"kubeplay/tests/rig/testhost"
)

// SSHHost starts a remote host on which only root has a kubeconfig, and stops it when the test ends.
// It needs root, so a file that calls it has the build constraint !nopods.
func SSHHost(t *testing.T) *testhost.Host {
	t.Helper()
	host, err := testhost.Start(Context(), Installed(t).Collections)
	testfaults.Must(t, err)
	t.Cleanup(func() {
		if err := host.Stop(); err != nil {
			t.Error(err)
		}
	})
	CopyToHost(t, host, "root", "/run/homes/root/.kube/config", testcluster.Kubeconfig(t))
	return host
}

// CopyToHost copies the local file source to path on the host, where only owner can read it.
func CopyToHost(t *testing.T, host *testhost.Host, owner, path, source string) {
	t.Helper()
	text, err := os.ReadFile(source)
	testfaults.Must(t, err)
	testfaults.Must(t, host.Write(Context(), owner, path, string(text)))
}

// SSHInventory returns an INI inventory of the given lines, in which every name connects to the one host.
func SSHInventory(host *testhost.Host, lines ...string) string {
	// Ansible's default arguments add compression, which costs seconds for each upload.
	lines = append(lines, "[all:vars]", "ansible_ssh_args=-o ControlMaster=auto -o ControlPersist=60s")
	for name, value := range host.Variables(testenv.Newest) {
		lines = append(lines, name+"="+value)
	}
	return strings.Join(lines, "\n") + "\n"
}
