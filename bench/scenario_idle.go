package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
)

const workThenRest = `
- kubernetes.core.k8s: {kind: ConfigMap, name: settings, namespace: "{{ ns }}"}
- kubernetes.core.k8s_info: {kind: Deployment, namespace: "{{ ns }}"}
- ansible.builtin.wait_for: {timeout: 1}
- name: Be measured
  ansible.builtin.wait_for: {timeout: 1}`

var idleEngine = scenario{
	name: "idle", title: "The idle engine's resident memory", unit: "MB", under: 60, onlyKubeplay: true,
	measure: func(ctx context.Context, t trial) (float64, error) {
		megabytes, measureErr := 0.0, errors.New("the playbook never rested")
		_, err := t.run(ctx, playbook{tasks: workThenRest, ok: 4, changed: 1, onLine: func(line string) {
			if strings.HasPrefix(line, "TASK [Be measured]") {
				megabytes, measureErr = engineMegabytes(ctx, t.Collections)
			}
		}})
		return megabytes, errors.Join(err, measureErr)
	},
}

// engineMegabytes finds the engine by its program, which only this benchmark's collections hold.
func engineMegabytes(ctx context.Context, collections string) (float64, error) {
	processes, err := exec.CommandContext(ctx, "ps", "-A", "-ww", "-o", "rss=", "-o", "command=").Output()
	if err != nil {
		return 0, fmt.Errorf("listing processes with ps: %w", err)
	}
	for line := range strings.Lines(string(processes)) {
		if strings.Contains(line, collections) && strings.Contains(line, " engine ") {
			var kibibytes float64
			_, err := fmt.Sscan(line, &kibibytes)
			return kibibytes * 1024 / 1e6, err
		}
	}
	return 0, errors.New("no engine was running")
}
