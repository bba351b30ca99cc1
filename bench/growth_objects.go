package main

import "context"

// quietKinds are kinds that no controller acts on, so that none takes time from the run.
// Each Secret has a value of its own to be masked.
var quietKinds = []kind{configMaps, {coreResource("secrets"), "Secret", `stringData: {word: word-of-NAME}`}}

var moreObjects = growth{
	name: "grow-objects", baseline: 500,
	metrics: []metric{{"500 and 5,000 new objects in one task", "s", linear}, {"The same, unchanged", "s", linear}},
	measure: newThenUnchanged(""),
}

var largerSet = growth{
	name: "grow-set", baseline: 500,
	metrics: []metric{{"500 and 5,000 new objects with `prune`", "s", linear}, {"The same, unchanged", "s", linear}},
	measure: newThenUnchanged(withPrune),
}

// newThenUnchanged returns a measure function that times one task twice: creating the objects, and then finding them unchanged.
func newThenUnchanged(options string) func(context.Context, trial, int) ([]float64, error) {
	return func(ctx context.Context, t trial, size int) ([]float64, error) {
		manifests := make([]string, size)
		for i := range manifests {
			manifests[i] = t.manifest(quietKinds[i%len(quietKinds)], i)
		}
		task, err := t.taskFor(manifests, options)
		if err != nil {
			return nil, err
		}
		first, err := t.run(ctx, playbook{tasks: task, ok: 1, changed: 1})
		if err != nil {
			return nil, err
		}
		second, err := t.run(ctx, playbook{tasks: task, ok: 1, changed: 0})
		if err != nil {
			return nil, err
		}
		return []float64{first.Seconds(), second.Seconds()}, t.verifyObjectCount(ctx, size)
	}
}
