//go:build integration

package access

import (
	"strings"
	"testing"

	"kubeplay/tests/rig/e2e"
	"kubeplay/tests/rig/testfaults"
)

func TestCredentialPluginPromptShowsUnlessNoLog(t *testing.T) {
	t.Parallel()
	front := testfaults.NewFront(t, nil)
	const finish = `respond '{"token":"planted\/token"}'`
	shown := testfaults.NewPlugin(t, `echo "Open https://idp.test/device?user_code=AB12 as $CLIENT_SECRET" >&2
until [ -e approved ]; do sleep 0.1; done; `+finish)
	shown.Exec["env"] = []any{map[string]any{"name": "CLIENT_SECRET", "value": "planted"}}
	noLogTask := testfaults.NewPlugin(t, "echo Enter the code unspoken >&2; sleep 3; "+finish)
	lookup := testfaults.NewPlugin(t, "echo Enter the code LOOKUP >&2; sleep 3; "+finish)
	noLogLookup := testfaults.NewPlugin(t, "echo Enter the code unspoken too >&2; sleep 3; "+finish)
	config := func(plugin testfaults.Plugin) string {
		return testfaults.File(t, t.TempDir(), "config", testfaults.Kubeconfig("front", front.Cluster(), plugin.User()))
	}
	configs := map[string]any{
		"shown":         config(shown),
		"no_log_task":   config(noLogTask),
		"shown_lookup":  config(lookup),
		"no_log_lookup": config(noLogLookup),
	}
	run := e2e.Play{Vars: configs, Text: `
- hosts: localhost
  gather_facts: false
  tasks:
    - kubernetes.core.k8s_info: {kind: Namespace, name: default, kubeconfig: "{{ no_log_task }}"}
      no_log: true
    - ansible.builtin.set_fact:
        found: "{{ query('kubernetes.core.k8s', kind='Namespace', resource_name='default', kubeconfig=no_log_lookup) }}"
      no_log: true
    - ansible.builtin.set_fact:
        found: "{{ query('kubernetes.core.k8s', kind='Namespace', resource_name='default', kubeconfig=shown_lookup) }}"
    - kubernetes.core.k8s_info: {kind: Namespace, name: default, kubeconfig: "{{ shown }}"}
`}.Start(t)
	run.Await(t, "sh: Open https://idp.test/device?user_code=AB12 as ********")
	testfaults.File(t, shown.Dir, "approved", "")
	output, code := run.Wait(t)
	e2e.WantText(t, output, "sh: Enter the code LOOKUP")
	if code != 0 || strings.Contains(output, "unspoken") || strings.Contains(output, "planted") {
		t.Errorf("want success, no secret and nothing from the no_log task; got status %d:\n%s", code, output)
	}
}
