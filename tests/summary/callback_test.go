//go:build integration

package summary

import (
	"strings"
	"testing"

	"kubeplay/tests/rig/e2e"
	"kubeplay/tests/rig/testenv"
)

func TestCallbackInARealRunKeepsJSONOutputWhole(t *testing.T) {
	t.Parallel()
	p := newProject(t, testenv.Newest)
	p.Collections = e2e.Installed(t).Collections
	p.Env["ANSIBLE_CALLBACKS_ENABLED"] = "kubeplay.core.summary"
	p.Env["ANSIBLE_STDOUT_CALLBACK"] = "as_json"
	p.Env["ANSIBLE_ASYNC_DIR"] = p.Home // async_status would look in the real home directory.
	output, code := p.start(t, "/bin/sh", "-c", "ansible-playbook real.yml >stdout").Wait(t)
	if stdout := strings.TrimSpace(p.read(t, "stdout")); code != 0 || stdout != `{"hosts": ["localhost"]}` {
		t.Errorf("the exit code is %d, and standard output is:\n%s", code, stdout)
	}
	e2e.WantText(t, output, `
Cluster prod
  ACTION  KIND       NAMESPACE  NAME         TASK
  delete  ConfigMap  shop       old          write
  create  ConfigMap  shop       new[2J line  write
  update  ConfigMap  shop       async        background
  update  ConfigMap  shop       polled       polled
  1 delete, 1 create, 2 update

Hidden by no_log
  localhost: secret: 1 change

Total: 1 delete, 1 create, 2 update, 1 hidden.
`)
}
