package helm

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"helm.sh/helm/v4/pkg/kube"

	"kubeplay/internal/base/notice"
	"kubeplay/internal/cluster"
	"kubeplay/internal/ready"
)

func (c *kubeClient) GetWaiter(strategy kube.WaitStrategy) (kube.Waiter, error) {
	return c.GetWaiterWithOptions(strategy)
}

// GetWaiterWithOptions returns Helm 4's watcher if the strategy asks for it, and otherwise a helm3Waiter.
// Either is wrapped in a reportingWaiter.
func (c *kubeClient) GetWaiterWithOptions(strategy kube.WaitStrategy, options ...kube.WaitOption) (kube.Waiter, error) {
	if strategy == kube.StatusWatcherStrategy {
		watcher, err := c.Client.GetWaiterWithOptions(strategy, append(options, kube.WithWaitContext(c.task))...)
		return reportingWaiter{Waiter: watcher, client: c}, err
	}
	legacy, err := c.Client.GetWaiter(kube.LegacyStrategy)
	hooksOnly := strategy == kube.HookOnlyStrategy
	helm3 := helm3Waiter{Waiter: legacy, client: c, hooksOnly: hooksOnly}
	return reportingWaiter{Waiter: helm3, client: c, hooksOnly: hooksOnly}, err
}

// reportingWaiter wraps a Waiter. It shows progress during a wait, and adds the causes to a failure.
type reportingWaiter struct {
	kube.Waiter

	client *kubeClient
	// hooksOnly is set if the task waits for nothing but hooks.
	hooksOnly bool
}

func (w reportingWaiter) Wait(resources kube.ResourceList, timeout time.Duration) error {
	return w.waitAndDiagnose(w.Waiter.Wait, w.workloads(resources, false), resources, timeout)
}

func (w reportingWaiter) WaitWithJobs(resources kube.ResourceList, timeout time.Duration) error {
	return w.waitAndDiagnose(w.Waiter.WaitWithJobs, w.workloads(resources, true), resources, timeout)
}

// WatchUntilReady waits for hooks to complete.
func (w reportingWaiter) WatchUntilReady(resources kube.ResourceList, timeout time.Duration) error {
	w.hooksOnly = false
	// A hook must complete. Only for a Job does the ready package wait for the same thing.
	jobs := slices.DeleteFunc(w.workloads(resources, true), func(t ready.Target) bool { return t.Resource.Kind != "Job" })
	return w.waitAndDiagnose(w.Waiter.WatchUntilReady, jobs, resources, timeout)
}

func (w reportingWaiter) WaitForDelete(resources kube.ResourceList, timeout time.Duration) error {
	resources = w.client.resolveGeneratedNames(resources)
	return w.withProgress(ready.Goal{Absent: true}, targetsOf(resources), func() error {
		return w.Waiter.WaitForDelete(resources, timeout)
	})
}

// withProgress shows the targets' progress during one of the SDK's waits.
func (w reportingWaiter) withProgress(goal ready.Goal, targets []ready.Target, wait func() error) (err error) {
	describe := func(ctx context.Context) string {
		progress := ready.Waiter{Client: w.client.cluster, Goal: goal}.Progress(ctx, targets)
		return cmp.Or(progress, "Helm is waiting for the release's objects")
	}
	notice.ReportWhile(w.client.task, describe, func() { err = wait() })
	return err
}

// workloads returns the resources for which the ready package can say why they are not ready.
func (w reportingWaiter) workloads(resources kube.ResourceList, withJobs bool) []ready.Target {
	if w.hooksOnly {
		return nil
	}
	return slices.DeleteFunc(targetsOf(resources), func(t ready.Target) bool {
		hasReadiness := ready.Goal{}.Blocks(t.Resource)
		return !hasReadiness || !withJobs && t.Resource.Kind == "Job"
	})
}

// targetsOf converts the SDK's resources for the ready package.
func targetsOf(resources kube.ResourceList) (targets []ready.Target) {
	for _, info := range resources {
		resource := cluster.Resource{
			GroupVersionResource: info.Mapping.Resource, Kind: info.Mapping.GroupVersionKind.Kind,
			Namespaced: info.Namespaced(), Verbs: []string{"get", "list", "watch"},
		}
		targets = append(targets, ready.Target{Resource: resource, Namespace: info.Namespace, Name: info.Name})
	}
	return targets
}

// waitFunc is one of the methods of kube.Waiter.
type waitFunc func(kube.ResourceList, time.Duration) error

// waitAndDiagnose runs wait on the resources. If that fails, it adds why each target is not ready, before an atomic
// rollback can remove the evidence. A strict client first waits for the targets itself, so as to fail early.
func (w reportingWaiter) waitAndDiagnose(wait waitFunc, targets []ready.Target, resources kube.ResourceList, timeout time.Duration) error {
	deadline := time.Now().Add(timeout)
	var err error
	if w.client.strict {
		err = w.diagnose(targets, timeout)
	}
	if err == nil {
		err = w.withProgress(ready.Goal{}, targets, func() error { return wait(resources, max(time.Until(deadline), time.Second)) })
		if err != nil && w.client.task.Err() == nil {
			err = errors.Join(err, w.diagnose(targets, 0))
		}
	}
	cancelled := err != nil && w.client.task.Err() != nil
	if cancelled && w.client.interrupted != nil {
		w.client.interrupted()
	}
	return err
}

// diagnose waits up to timeout for the targets, and returns the cause for each that is not ready.
// It gives up early on an image pull failure or a crash loop.
func (w reportingWaiter) diagnose(targets []ready.Target, timeout time.Duration) error {
	strict := ready.Waiter{Client: w.client.cluster, Goal: ready.Goal{Strict: true}, Timeout: timeout, Poll: 2 * time.Second}
	return joinErrors(mapped(strict.All(w.client.task, targets), func(outcome ready.Outcome) error { return outcome.Err }))
}
