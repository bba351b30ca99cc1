package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"kubeplay/tests/rig/testenv"
)

var reconcile = scenario{
	name: "operator", title: "One reconcile of the example operator that changes nothing", unit: "s", targetRatio: 10,
	measure: func(ctx context.Context, t trial) (float64, error) {
		example, err := t.timeReconciles(ctx, "example", "")
		if err != nil {
			return 0, err
		}
		// A role with no task would have no recap, so this one skips its only task.
		empty, err := t.timeReconciles(ctx, "empty", "- ansible.builtin.debug: {}\n  when: false\n")
		return (example - empty).Seconds(), err
	},
}

// timeReconciles runs the example operator, with other tasks if they are given, and returns the median of its reruns.
func (t trial) timeReconciles(ctx context.Context, name, tasks string) (time.Duration, error) {
	project := filepath.Join(t.Home, name)
	err := errors.Join(os.RemoveAll(project), os.CopyFS(project, os.DirFS(filepath.Join(testenv.Root(), "examples", "operator"))))
	if err != nil {
		return 0, err
	}
	// Dependent resources are not watched, so that only the patches below trigger a reconcile.
	watches := fmt.Sprintf("- {group: %s, version: v1, kind: Website, role: website, watchDependentResources: false}",
		testenv.Websites.Group)
	err = os.WriteFile(filepath.Join(project, "watches.yaml"), []byte(watches), 0o600)
	if tasks != "" {
		err = errors.Join(err, os.WriteFile(filepath.Join(project, "roles", "website", "tasks", "main.yml"), []byte(tasks), 0o600))
	}
	website, readErr := testenv.ExampleObject("website.yml")
	err = errors.Join(err, readErr)
	if err != nil {
		return 0, err
	}
	operator, err := t.StartOperator(ctx, t.cluster, project, t.namespace)
	if err != nil {
		return 0, err
	}
	defer operator.Stop()
	websites := t.cluster.Resource(testenv.Websites).Namespace(t.namespace)
	if _, err := websites.Create(ctx, website, metav1.CreateOptions{}); err != nil {
		return 0, err
	}
	if _, err := operator.Next(ctx); err != nil {
		return 0, err
	}
	var times []time.Duration
	for _, replicas := range []string{"1", "null", "1", "null", "1"} {
		if err := testenv.AwaitSuccess(ctx, websites, website.GetName()); err != nil {
			return 0, err
		}
		// The last reconcile's processes take a moment to end.
		time.Sleep(time.Second)
		start := time.Now()
		patch := []byte(`{"spec":{"replicas":` + replicas + `}}`)
		if _, err := websites.Patch(ctx, website.GetName(), types.MergePatchType, patch, metav1.PatchOptions{}); err != nil {
			return 0, err
		}
		if done, err := operator.Next(ctx); err != nil || done.Changed > 0 {
			return 0, errors.Join(err, fmt.Errorf("the rerun should change nothing: %+v", done))
		}
		times = append(times, time.Since(start))
	}
	return median(times), websites.Delete(ctx, website.GetName(), metav1.DeleteOptions{})
}
