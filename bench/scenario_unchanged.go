package main

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
)

var unchangedObjects = scenario{
	name: "unchanged", title: "500 unchanged objects in one task, 20 ms from the server", unit: "s", targetRatio: 20, delayed: true,
	measure: func(ctx context.Context, t trial) (float64, error) {
		if err := t.createMixed(ctx); err != nil {
			return 0, err
		}
		task, err := t.mixedTask("")
		if err != nil {
			return 0, err
		}
		took, err := t.run(ctx, playbook{tasks: task, ok: 1, changed: 0})
		return took.Seconds(), err
	},
}

// createMixed creates the mixed objects without Ansible.
// It waits for the Deployment controller, so that this takes no time from the run.
func (t trial) createMixed(ctx context.Context) error {
	for i := range mixedCount {
		k, manifest := t.mixedObject(i)
		if _, err := t.create(ctx, k, manifest); err != nil {
			return err
		}
	}
	return t.waitForDeployments(ctx)
}

// waitForDeployments waits until the controller has observed each of the trial's Deployments.
func (t trial) waitForDeployments(ctx context.Context) error {
	return wait.PollUntilContextCancel(ctx, time.Second, true, func(ctx context.Context) (bool, error) {
		list, err := t.objects(deployments).List(ctx, benchLabel)
		if err != nil {
			return false, err
		}
		return !slices.ContainsFunc(list.Items, func(deployment unstructured.Unstructured) bool {
			_, observed, _ := unstructured.NestedInt64(deployment.Object, "status", "observedGeneration")
			return !observed
		}), nil
	})
}
