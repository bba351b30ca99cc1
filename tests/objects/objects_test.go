//go:build integration

package objects

import (
	"encoding/base64"
	"strings"
	"testing"

	"kubeplay/tests/rig/e2e"
)

func TestDiffIsPerObjectAndMasksSecrets(t *testing.T) {
	t.Parallel()
	output := e2e.Play{Args: []string{"--diff"}, Vars: map[string]any{"word": "first-dummy-word"}, Text: `
- hosts: localhost
  gather_facts: false
  module_defaults:
    kubernetes.core.k8s: {namespace: "{{ ns }}", apply: true}
  tasks:
    - kubernetes.core.k8s: {definition: {kind: ConfigMap, metadata: {name: plain}, data: {colour: red}}}
    - kubernetes.core.k8s:
        definition:
          - {kind: ConfigMap, metadata: {name: plain}, data: {colour: blue}}
          - {kind: Secret, metadata: {name: hidden}, stringData: {password: "{{ word }}"}}
    - kubernetes.core.k8s: {state: absent, kind: Secret, name: hidden}
`}.Pass(t)
	e2e.WantText(t, output, "--- before: ConfigMap test-", "+++ after: Secret test-",
		"+  colour: red", "-  colour: red", "+  colour: blue", "+  password: '********'", "-  password: '********'")
	e2e.WantNoText(t, output, "first-dummy-word", base64.StdEncoding.EncodeToString([]byte("first-dummy-word")))
}

func TestConcurrentCreatesReportOneChange(t *testing.T) {
	t.Parallel()
	output := e2e.Play{Inventory: "fork[1:5] ansible_connection=local", Text: `
- hosts: all
  gather_facts: false
  tasks:
    - kubernetes.core.k8s:
        {state: created, kind: ConfigMap, name: one, namespace: "{{ ns }}", definition: {data: {by: "{{ inventory_hostname }}"}}}
      register: made
      failed_when: made is failed or made.changed != (made.result.data.by == inventory_hostname)
`}.Pass(t)
	if got := strings.Count(output, "changed=1 "); got != 1 {
		t.Errorf("%d forks reported a change:\n%s", got, output)
	}
}
