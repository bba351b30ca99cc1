package main

import (
	"context"
	"errors"
	"strings"
)

const workThenIdle = `
- kubernetes.core.k8s: {kind: ConfigMap, name: settings, namespace: "{{ ns }}"}
- kubernetes.core.k8s_info: {kind: Deployment, namespace: "{{ ns }}"}
- ansible.builtin.wait_for: {timeout: 1}` + pauseTask

var idleEngine = scenario{
	name: "idle", title: "The idle engine's resident memory", unit: "MB", targetUnder: 60, onlyKubeplay: true,
	measure: func(ctx context.Context, t trial) (float64, error) {
		megabytes := 0.0
		measureErr := errors.New("the playbook never reached its pause")
		_, err := t.run(ctx, playbook{tasks: workThenIdle, ok: 4, changed: 1, onLine: func(line string) {
			if strings.HasPrefix(line, pauseTaskBanner) {
				_, megabytes, measureErr = findEngine(ctx, t.Collections)
			}
		}})
		return megabytes, errors.Join(err, measureErr)
	},
}
