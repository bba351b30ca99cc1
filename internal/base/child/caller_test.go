package child

import (
	"strings"
	"testing"
)

func TestCallerOf(t *testing.T) {
	// Each chain starts with process 1, and ends with the parent. A + marks a fork.
	for name, c := range map[string]struct {
		chain []string
		want  int
	}{
		"a script":                      {[]string{"init", "sh deploy"}, 2},
		"subshells":                     {[]string{"init", "sh deploy", "+sh deploy", "+sh deploy"}, 2},
		"wrappers in a subshell":        {[]string{"init", "bash", "+bash", "sudo timeout 5 kubeplay run", "timeout 5 kubeplay run"}, 2},
		"a shell in a shell":            {[]string{"init", "bash", "bash"}, 3},
		"a subshell whose script ended": {[]string{"init", "+sh deploy"}, 2},
		"a container's first process":   {[]string{"tini kubeplay run"}, 1},
	} {
		read := func(pid int) (process, bool) {
			line, forked := strings.CutPrefix(c.chain[pid-1], "+")
			return process{parent: pid - 1, arguments: strings.Fields(line), forked: forked}, true
		}
		got, between := callerOf(len(c.chain), []string{"kubeplay", "run"}, read)
		if got != c.want || len(between) != len(c.chain)-c.want {
			t.Errorf("%s: got process %d behind %v, want %d", name, got, between, c.want)
		}
	}
}
