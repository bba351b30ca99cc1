package main

import (
	"context"
	"errors"
	"strings"
	"time"
)

// lifeOfAnObject is four tasks, of which three report a change.
const lifeOfAnObject = `
- kubernetes.core.k8s: {kind: ConfigMap, name: item-%[1]d, namespace: "{{ ns }}"}
- kubernetes.core.k8s: {kind: ConfigMap, name: item-%[1]d, namespace: "{{ ns }}", definition: {data: {colour: blue}}, wait: true}
- kubernetes.core.k8s_info: {kind: ConfigMap, name: item-%[1]d, namespace: "{{ ns }}"}
- kubernetes.core.k8s: {kind: ConfigMap, name: item-%[1]d, namespace: "{{ ns }}", state: absent, wait: true}`

var longerRun = growth{
	name: "grow-run", usual: 200,
	gauges: []gauge{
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
		var figures []float64
		measureErr := errors.New("the playbook never rested")
		lives := size / 4
		began := time.Now()
		_, err = t.run(ctx, playbook{tasks: numbered(lifeOfAnObject, lives) + beMeasured, ok: size + 1, changed: 3 * lives, onLine: func(line string) {
			if strings.HasPrefix(line, beingMeasured) {
				took := time.Since(began) - t.empty
				figures, measureErr = probe.endAndCount(ctx)
				figures = append([]float64{took.Seconds()}, figures...)
			}
		}})
		return figures, errors.Join(err, measureErr, probe.remove())
	},
}
