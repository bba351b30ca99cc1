package main

import (
	"context"
	"errors"
	"strings"
	"time"
)

// objectLifecycle is four tasks, of which three report a change.
const objectLifecycle = `
- kubernetes.core.k8s: {kind: ConfigMap, name: item-%[1]d, namespace: "{{ ns }}"}
- kubernetes.core.k8s: {kind: ConfigMap, name: item-%[1]d, namespace: "{{ ns }}", definition: {data: {colour: blue}}, wait: true}
- kubernetes.core.k8s_info: {kind: ConfigMap, name: item-%[1]d, namespace: "{{ ns }}"}
- kubernetes.core.k8s: {kind: ConfigMap, name: item-%[1]d, namespace: "{{ ns }}", state: absent, wait: true}`

var longerRun = growth{
	name: "grow-run", baseline: 200,
	metrics: []metric{
		{"200 and 2,000 tasks in one run", "s", linear},
		{"The engine's resident memory after them", "MB", flat},
		{"Its goroutines", "", flat},
		{"Its open files", "", flat},
	},
	measure: func(ctx context.Context, t trial, size int) ([]float64, error) {
		probe, err := newEngineProbe(t.Collections)
		if err != nil {
			return nil, err
		}
		var samples []float64
		measureErr := errors.New("the playbook never reached its pause")
		lifecycles := size / 4
		start := time.Now()
		tasks := numbered(objectLifecycle, lifecycles) + pauseTask
		_, err = t.run(ctx, playbook{tasks: tasks, ok: size + 1, changed: 3 * lifecycles, onLine: func(line string) {
			if strings.HasPrefix(line, pauseTaskBanner) {
				took := time.Since(start) - t.emptyTime
				samples, measureErr = probe.stopAndCount(ctx)
				samples = append([]float64{took.Seconds()}, samples...)
			}
		}})
		return samples, errors.Join(err, measureErr, probe.remove())
	},
}
