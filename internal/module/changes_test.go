package module

import (
	"encoding/json"
	"regexp"
	"testing"

	"kubeplay/internal/task"
)

// writesNoObject matches the modules that only read, or that change only local files, tokens, ports or an application's own data.
var writesNoObject = regexp.MustCompile(
	`_info$|^(k8s|openshift|helm_registry)_auth$|^k8s_(log|port_forward|token|uri)$|^kubeconfig$|^helm_(plugin|pull|repository|template)$`)

func TestEveryModuleThatWritesReturnsChanges(t *testing.T) {
	runner := NewRunner()
	for _, name := range Names() {
		// The task fails before it connects, so it changes nothing.
		request := task.Request{Module: name, Args: map[string]any{"no_such_option": true}}
		var result struct{ Changes json.RawMessage }
		if err := json.Unmarshal(runner.Run(t.Context(), request), &result); err != nil {
			t.Fatal(err)
		}
		if isListed := string(result.Changes) == "[]"; isListed == writesNoObject.MatchString(name) {
			t.Errorf("%s returns changes: %s. A module that writes objects must have that key in its RETURN block, "+
				"and pass its changes to Task.ResultOf or Task.ListChange. Any other must match writesNoObject", name, result.Changes)
		}
	}
}
