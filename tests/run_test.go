//go:build integration

package tests

import "testing"

func TestRunTakesYAMLOrJSONAndReportsFailureInItsStatus(t *testing.T) {
	t.Parallel()
	run := func(arguments string, flags ...string) play {
		// The README's example, with its arguments on standard input.
		script := `printf %s "$1" | { shift; "$0" run "$@"; }`
		return play{Command: append([]string{"/bin/sh", "-c", script, installed(t).Binary, arguments}, flags...)}
	}
	wantText(t, run("{kind: Namespace, name: never-made}", "k8s", "--check", "--diff").pass(t), `"changed": true`, `"after_header": "Namespace never-made"`)
	wantText(t, run("", "kubernetes.core.k8s_info", tempFile(t, "a.json", `{"kind": "Namespace", "name": "never-made"}`)).pass(t), `"resources": []`)

	wantText(t, run("kind: Nonsense", "k8s").fail(t), `"failed": true`, "Failed to find exact match")
	wantText(t, run("template: a.j2", "k8s").fail(t), "template is rendered by Ansible")
	wantText(t, run("[a]", "k8s").fail(t), "must be a mapping")
	wantText(t, run("a: [", "k8s").fail(t), "standard input")
	wantText(t, run("", "k9s").fail(t), "there is no module", "k8s_info")
}
