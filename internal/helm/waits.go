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

func (c *kubeClient) GetWaiterWithOptions(strategy kube.WaitStrategy, options ...kube.WaitOption) (kube.Waiter, error) {
	if strategy == kube.StatusWatcherStrategy {
		watcher, err := c.Client.GetWaiterWithOptions(strategy, append(options, kube.WithWaitContext(c.task))...)
		return waiter{Waiter: watcher, client: c}, err
	}
	legacy, err := c.Client.GetWaiter(kube.LegacyStrategy)
	hooksOnly := strategy == kube.HookOnlyStrategy
	return waiter{Waiter: helm3Waiter{Waiter: legacy, client: c, hooksOnly: hooksOnly}, client: c, hooksOnly: hooksOnly}, err
}

// waiter shows the progress of another's waits, and says why they failed.
type waiter struct {
	kube.Waiter

	client    *kubeClient
	hooksOnly bool
}

func (w waiter) Wait(resources kube.ResourceList, timeout time.Duration) error {
	return w.explained(w.Waiter.Wait, w.judged(resources, false), resources, timeout)
}

func (w waiter) WaitWithJobs(resources kube.ResourceList, timeout time.Duration) error {
	return w.explained(w.Waiter.WaitWithJobs, w.judged(resources, true), resources, timeout)
}

func (w waiter) WatchUntilReady(resources kube.ResourceList, timeout time.Duration) error {
	w.hooksOnly = false
	// A hook ends by completing, which only a Job's readiness means too.
	jobs := slices.DeleteFunc(w.judged(resources, true), func(t ready.Target) bool { return t.Resource.Kind != "Job" })
	return w.explained(w.Waiter.WatchUntilReady, jobs, resources, timeout)
}

func (w waiter) WaitForDelete(resources kube.ResourceList, timeout time.Duration) error {
	resources = w.client.named(resources)
	return w.withProgress(ready.Goal{Absent: true}, targetsOf(resources), func() error { return w.Waiter.WaitForDelete(resources, timeout) })
}

// withProgress shows the targets' progress during one of the SDK's waits.
func (w waiter) withProgress(goal ready.Goal, targets []ready.Target, wait func() error) (err error) {
	describe := func(ctx context.Context) string {
		return cmp.Or(ready.Waiter{Client: w.client.cluster, Goal: goal}.Progress(ctx, targets), "Helm is waiting for the release's objects")
	}
	notice.ReportWhile(w.client.task, describe, func() { err = wait() })
	return err
}

// judged returns the workloads among the resources, whose trouble the ready package can name.
func (w waiter) judged(resources kube.ResourceList, withJobs bool) []ready.Target {
	return slices.DeleteFunc(targetsOf(resources), func(t ready.Target) bool {
		return w.hooksOnly || !(ready.Goal{}).Blocks(t.Resource) || !withJobs && t.Resource.Kind == "Job"
	})
}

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

// explained finds the causes before Helm's rollback can remove them.
func (w waiter) explained(wait func(kube.ResourceList, time.Duration) error, targets []ready.Target, resources kube.ResourceList, timeout time.Duration) (err error) {
	deadline := time.Now().Add(timeout)
	if w.client.strict {
		err = w.diagnose(targets, timeout)
	}
	if err == nil {
		err = w.withProgress(ready.Goal{}, targets, func() error { return wait(resources, max(time.Until(deadline), time.Second)) })
		if err != nil && w.client.task.Err() == nil {
			err = errors.Join(err, w.diagnose(targets, 0))
		}
	}
	if err != nil && w.client.task.Err() != nil && w.client.interrupted != nil {
		w.client.interrupted()
	}
	return err
}

func (w waiter) diagnose(targets []ready.Target, timeout time.Duration) error {
	ours := ready.Waiter{Client: w.client.cluster, Goal: ready.Goal{Strict: true}, Timeout: timeout, Poll: 2 * time.Second}
	return joined(mapped(ours.All(w.client.task, targets), func(outcome ready.Outcome) error { return outcome.Err }))
}
