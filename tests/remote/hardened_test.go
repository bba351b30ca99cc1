//go:build integration && !nopods

package remote

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kubeplay/tests/rig/e2e"
	"kubeplay/tests/rig/testcluster"
	"kubeplay/tests/rig/testenv"
	"kubeplay/tests/rig/testfaults"
	"kubeplay/tests/rig/testhost"
)

func TestWrappingLoginShell(t *testing.T) {
	t.Parallel()
	host := e2e.SSHHost(t)
	// This login shell has two modes. As a session recorder, it gives each command a terminal and logs all that it shows.
	// In the other mode, it does not pass on stdin.
	const wrapper = `#!/bin/sh
case $(cat /run/homes/deploy/wrapping) in
  recorder) SHELL=/bin/sh exec script -aqec "$2" /run/homes/deploy/recording ;;
  no-input) exec sh -c "$2" </dev/null ;;
  *) exec sh -c "$2" ;;
esac
`
	testfaults.Must(t, host.Write(e2e.Context(), "deploy", "/run/homes/deploy/shell", wrapper))
	const changeShell = `touch wrapping; chmod +x shell; sudo sed -i '/^deploy:/s|/bin/sh$|/run/homes/deploy/shell|' /etc/passwd`
	e2e.Play{Command: host.Shell(changeShell)}.Pass(t)
	for _, wrapping := range []string{"recorder", "no-input"} {
		e2e.Play{Command: host.Shell("echo " + wrapping + " >wrapping")}.Pass(t)
		output := e2e.Play{Inventory: e2e.SSHInventory(host, "node"), Env: map[string]string{"DATA": "s3cret-data"}, Text: `
- hosts: node
  gather_facts: false
  become: true
  environment: {TOKEN: "{{ lookup('env', 'DATA') }}"}
  tasks:
    - kubernetes.core.k8s:
        definition: {kind: Secret, metadata: {name: kept, namespace: "{{ ns }}"}, stringData: {key: "{{ lookup('env', 'DATA') }}"}}
`}.Pass(t)
		e2e.WantText(t, output, "changed=1 ")
	}
	recording := e2e.Play{Command: host.Shell("cat recording; : >wrapping")}.Pass(t)
	e2e.WantText(t, recording, "BECOME-SUCCESS")
	e2e.WantNoText(t, recording, "s3cret")
}

func TestSSHRetryDoesNotRepeatTask(t *testing.T) {
	t.Parallel()
	host := e2e.SSHHost(t)
	e2e.CopyToHost(t, host, "deploy", "/run/homes/deploy/.kube/config", testcluster.Kubeconfig(t))
	// This ssh loses the first response that holds the result, and kills the host's engines, as a long outage would.
	work := t.TempDir()
	ssh := filepath.Join(work, "ssh")
	script := fmt.Sprintf(`#!/bin/sh
output=$(%s "$@"); status=$?
case $output in *'"generateName"'*)
  if mkdir %s/lost-$(echo "$output" | grep -o '"generateName": *"[a-z]*' | head -1 | cut -d'"' -f4) 2>/dev/null; then
    %s 'kill -KILL $(%s)' </dev/null
    exit 255
  fi
esac
printf '%%s\n' "$output"; exit $status
`, host.Variables(testenv.Newest)["ansible_ssh_executable"], work, strings.Join(host.Shell(""), " "), testhost.Engines)
	testfaults.Must(t, os.WriteFile(ssh, []byte(script), 0o700))

	options := " ansible_ssh_retries=2 ansible_ssh_executable=" + ssh
	e2e.Play{
		File:      "../testdata/remote/repeated.yml",
		Inventory: e2e.SSHInventory(host, "relayed"+options, "module ansible_pipelining=false"+options),
	}.Pass(t)
}

func TestNoexecHostUsesPathOrRootDirectory(t *testing.T) {
	t.Parallel()
	host := e2e.SSHHost(t)
	output := e2e.Play{File: "../testdata/remote/noexec.yml", Inventory: e2e.SSHInventory(host, "node"), Args: []string{"-v"}}.Pass(t)
	// Only root needs an upload.
	wantUploads(t, output, 1)
}

func TestReadOnlyTmpKeepsPipelining(t *testing.T) {
	t.Parallel()
	host := e2e.SSHHost(t)
	e2e.Play{Command: host.Shell("sudo mount --bind /tmp /tmp && sudo mount -o remount,bind,ro /tmp")}.Pass(t)
	output := e2e.Play{Inventory: e2e.SSHInventory(host, "node"), Args: []string{"-vvv"}, Text: `
- hosts: node
  gather_facts: false
  become: true
  tasks:
    - kubernetes.core.k8s: {kind: ConfigMap, name: piped, namespace: "{{ ns }}"}
      # Ansible does not expand this, so the PATH has no cat.
      environment: {PATH: "$PATH:/usr/local/bin"}
`}.Pass(t)
	e2e.WantText(t, output, "changed=1 ", "Using module file")
	e2e.WantNoText(t, output, "AnsiballZ_remote_task.py")
}

func TestRelayOnAnsible29(t *testing.T) {
	t.Parallel()
	host := e2e.SSHHost(t)
	env := e2e.EmptyHome(t)
	e2e.Play{Command: []string{e2e.Installed(t).Binary, "install"}, Ansible: testenv.Legacy, Env: env}.Pass(t)
	env["ANSIBLE_PIPELINING"] = "true"
	// This version reads no variable for the directory of ssh's sockets, or for sftp's path.
	env["ANSIBLE_SSH_CONTROL_PATH_DIR"] = host.Variables(testenv.Legacy)["ansible_control_path_dir"]
	env["PATH"] = filepath.Join(testenv.Root(), ".tools", "ssh", "usr", "bin") + ":" + os.Getenv("PATH")
	inventory := e2e.SSHInventory(host, "node ansible_python_interpreter=/run/tools/"+testenv.Legacy+"/bin/python")
	output := e2e.Play{Inventory: inventory, Ansible: testenv.Legacy, Env: env, Text: `
- hosts: node
  gather_facts: false
  become: true
  tasks:
    - kubeplay.core.k8s: {kind: ConfigMap, name: old, namespace: "{{ ns }}"}
`}.Pass(t)
	e2e.WantText(t, output, "changed=1 ")
}
