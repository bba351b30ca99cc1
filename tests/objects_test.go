//go:build integration

package tests

import (
	"encoding/base64"
	"strings"
	"testing"
)

func TestAnsiblePrintsOneTitledDiffForEachObjectWithoutSecretValues(t *testing.T) {
	t.Parallel()
	output := play{Args: []string{"--diff"}, Vars: map[string]any{"word": "first-dummy-word"}, Text: `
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
`}.pass(t)
	wantText(t, output, "--- before: ConfigMap test-", "+++ after: Secret test-",
		`+        "colour": "red"`, `-        "colour": "red"`, `+        "colour": "blue"`,
		`+        "password": "********"`, `-        "password": "********"`)
	wantNoText(t, output, "first-dummy-word", base64.StdEncoding.EncodeToString([]byte("first-dummy-word")))
}

func TestForksThatRaceToCreateGiveOneChanged(t *testing.T) {
	t.Parallel()
	output := play{Inventory: "fork[1:5] ansible_connection=local", Text: `
- hosts: all
  gather_facts: false
  tasks:
    - kubernetes.core.k8s: {state: created, kind: ConfigMap, name: one, namespace: "{{ ns }}", definition: {data: {by: "{{ inventory_hostname }}"}}}
      register: made
      failed_when: made is failed or made.changed != (made.result.data.by == inventory_hostname)
`}.pass(t)
	if got := strings.Count(output, "changed=1 "); got != 1 {
		t.Errorf("%d forks reported a change:\n%s", got, output)
	}
}
