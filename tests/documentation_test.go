//go:build integration

package tests

import (
	"encoding/json"
	"testing"

	"kubeplay/internal/module"
)

func TestAnsibleDocShowsEachModuleWithExamples(t *testing.T) {
	t.Parallel()
	command := []string{"ansible-doc", "--json"}
	for _, name := range module.Names() {
		command = append(command, "kubeplay.core."+name)
	}
	output := play{Command: command}.pass(t)
	var pages map[string]struct {
		Doc      struct{ Options map[string]any }
		Examples string
		Return   map[string]any
	}
	if err := json.Unmarshal([]byte(output), &pages); err != nil {
		t.Fatalf("%v:\n%s", err, output)
	}
	for _, name := range command[2:] {
		if page := pages[name]; len(page.Doc.Options) == 0 || len(page.Return) == 0 {
			t.Errorf("%s documents no options or no results", name)
		}
		wantText(t, pages[name].Examples, name+":")
	}
	wantText(t, play{Command: []string{"ansible-doc", "kubernetes.core.k8s"}}.pass(t), "server_side_apply", "EXAMPLES")
}
