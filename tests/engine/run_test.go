//go:build integration

package engine

import (
	"testing"

	"kubeplay/tests/rig/e2e"
)

func TestRunCommandInputAndExitStatus(t *testing.T) {
	t.Parallel()
	run := func(arguments string, flags ...string) e2e.Play {
		// The README's example, with its arguments on standard input.
		script := `printf %s "$1" | { shift; "$0" run "$@"; }`
		return e2e.Play{Command: append([]string{"/bin/sh", "-c", script, e2e.Installed(t).Binary, arguments}, flags...)}
	}
	output := run("{kind: Namespace, name: never-made}", "k8s", "--check", "--diff").Pass(t)
	e2e.WantText(t, output, `"changed": true`, `"after_header": "Namespace never-made"`)
	query := e2e.TempFile(t, "a.json", `{"kind": "Namespace", "name": "never-made"}`)
	e2e.WantText(t, run("", "kubernetes.core.k8s_info", query).Pass(t), `"resources": []`)

	e2e.WantText(t, run("kind: Nonsense", "k8s").Fail(t), `"failed": true`, "Failed to find exact match")
	e2e.WantText(t, run("template: a.j2", "k8s").Fail(t), "template is rendered by Ansible")
	e2e.WantText(t, run("[a]", "k8s").Fail(t), "must be a mapping")
	e2e.WantText(t, run("a: [", "k8s").Fail(t), "standard input")
	e2e.WantText(t, run("", "k9s").Fail(t), "there is no module", "k8s_info")
}
