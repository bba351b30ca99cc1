package main

import (
	"context"
	"maps"
	"path/filepath"
	"time"
)

const (
	applied   = "apply: true, namespace: '{{ ns }}'"
	withPrune = applied + ", prune: {set: bench}"
)

var pruneAgainstPlain = scenario{
	name: "prune", title: "500 unchanged objects with `prune`, against the same without", unit: "%", targetUnder: 125, onlyKubeplay: true,
	measure: func(ctx context.Context, t trial) (float64, error) {
		with, err := t.unchangedSet(ctx)
		if err != nil {
			return 0, err
		}
		without, err := t.runMixed(ctx, applied, 0)
		return 100 * with.Seconds() / without.Seconds(), err
	},
}

var pruneAgainstKubectl = scenario{
	name: "prune-kubectl", title: "The same, against `kubectl apply --prune --applyset`", unit: "%", targetUnder: 100, onlyKubeplay: true,
	measure: func(ctx context.Context, t trial) (float64, error) {
		ours, err := t.unchangedSet(ctx)
		if err != nil {
			return 0, err
		}
		if err := t.deleteObjects(ctx); err != nil {
			return 0, err
		}
		t.Env = maps.Clone(t.Env)
		t.Env["KUBECTL_APPLYSET"] = "true"
		var theirs time.Duration
		// The first run creates the objects, and the second is the one that counts.
		for range 2 {
			theirs, err = t.timeKubectl(ctx, "apply", "--prune", "--applyset=kubectl", "--filename", filepath.Join(t.Home, "objects.yml"))
			if err != nil {
				return 0, err
			}
			if err := t.waitForDeployments(ctx); err != nil {
				return 0, err
			}
		}
		return 100 * ours.Seconds() / theirs.Seconds(), nil
	},
}

// unchangedSet installs the mixed objects as a set, and times a second run.
func (t trial) unchangedSet(ctx context.Context) (time.Duration, error) {
	if _, err := t.runMixed(ctx, withPrune, 1); err != nil {
		return 0, err
	}
	if err := t.waitForDeployments(ctx); err != nil {
		return 0, err
	}
	return t.runMixed(ctx, withPrune, 0)
}

// runMixed times one task that writes the mixed objects with these options. changed is the count that its recap must show.
func (t trial) runMixed(ctx context.Context, options string, changed int) (time.Duration, error) {
	task, err := t.mixedTask(options)
	if err != nil {
		return 0, err
	}
	return t.run(ctx, playbook{tasks: task, ok: 1, changed: changed})
}
