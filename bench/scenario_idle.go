package main

import (
	"context"
	"errors"
	"strings"
)

const workThenRest = `
- kubernetes.core.k8s: {kind: ConfigMap, name: settings, namespace: "{{ ns }}"}
- kubernetes.core.k8s_info: {kind: Deployment, namespace: "{{ ns }}"}
- ansible.builtin.wait_for: {timeout: 1}` + beMeasured

var idleEngine = scenario{
	name: "idle", title: "The idle engine's resident memory", unit: "MB", under: 60, onlyKubeplay: true,
	measure: func(ctx context.Context, t trial) (float64, error) {
		megabytes := 0.0
		measureErr := errors.New("the playbook never rested")
		_, err := t.run(ctx, playbook{tasks: workThenRest, ok: 4, changed: 1, onLine: func(line string) {
			if strings.HasPrefix(line, beingMeasured) {
				_, megabytes, measureErr = findEngine(ctx, t.Collections)
			}
		}})
		return megabytes, errors.Join(err, measureErr)
	},
}
