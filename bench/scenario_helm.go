package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"kubeplay/tests/rig/testenv"
)

var unchangedRelease = scenario{
	name: "helm", title: "10 `helm` tasks on an unchanged release, each", unit: "ms", targetRatio: 10,
	measure: func(ctx context.Context, t trial) (float64, error) {
		const count = 10
		task := `
- name: Release %d
  kubernetes.core.helm:
    name: bench
    namespace: "{{ ns }}"
    values: {word: bench}
    chart_ref: "{{ lookup('env', 'HOME') }}/chart"`
		chart := os.DirFS(filepath.Join(testenv.Root(), "tests", "playbooks", "helm", "files", "family"))
		if err := errors.Join(os.RemoveAll(filepath.Join(t.Home, "chart")), os.CopyFS(filepath.Join(t.Home, "chart"), chart)); err != nil {
			return 0, err
		}
		if _, err := t.run(ctx, playbook{tasks: numbered(task, 1), ok: 1, changed: 1}); err != nil {
			return 0, err
		}
		took, err := t.run(ctx, playbook{tasks: numbered(task, count), ok: count, changed: 0})
		return millisecondsEach(took, count), err
	},
}
