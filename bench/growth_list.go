package main

import (
	"cmp"
	"context"
	"fmt"

	"kubeplay/internal/base/parallel"
)

var longerList = growth{
	name: "grow-list", baseline: 2000,
	metrics: []metric{{"2,000 and 20,000 objects listed", "s", linear}},
	measure: func(ctx context.Context, t trial, size int) ([]float64, error) {
		failures := make([]error, size)
		parallel.Each(size, 16, func(i int) { _, failures[i] = t.create(ctx, configMaps, t.manifest(configMaps, i)) })
		if err := cmp.Or(failures...); err != nil {
			return nil, err
		}
		took, err := t.run(ctx, playbook{ok: 1, tasks: fmt.Sprintf(`
- kubernetes.core.k8s_info: {kind: ConfigMap, namespace: "{{ ns }}", label_selectors: [bench]}
  register: found
  failed_when: found is failed or found.resources | length != %d`, size)})
		return []float64{took.Seconds()}, err
	},
}
