package helm

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"helm.sh/helm/v4/pkg/kube"

	"kubeplay/internal/cluster"
	"kubeplay/internal/notice"
	"kubeplay/internal/ready"
)

// waits is the SDK's client, with waits that end with the task and say why they failed.
type waits struct {
	*kube.Client

	task    context.Context
	cluster *cluster.Client
	strict  bool
	// interrupted, if set, is called when a wait ends because the task did.
	interrupted func()
}

func (w *waits) GetWaiter(strategy kube.WaitStrategy) (kube.Waiter, error) {
	return w.GetWaiterWithOptions(strategy)
}

func (w *waits) GetWaiterWithOptions(strategy kube.WaitStrategy, options ...kube.WaitOption) (kube.Waiter, error) {
	sdk, err := w.Client.GetWaiterWithOptions(strategy, append(options, kube.WithWaitContext(w.task))...)
	return waiter{Waiter: sdk, waits: w, hooksOnly: strategy == kube.HookOnlyStrategy}, err
}

type waiter struct {
	kube.Waiter

	waits     *waits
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
	return w.narrated(ready.Goal{Absent: true}, targetsOf(resources), func() error { return w.Waiter.WaitForDelete(resources, timeout) })
}

// narrated shows the targets' progress during one of the SDK's waits.
func (w waiter) narrated(goal ready.Goal, targets []ready.Target, wait func() error) (err error) {
	describe := func(ctx context.Context) string {
		return cmp.Or(ready.Waiter{Client: w.waits.cluster, Goal: goal}.Glance(ctx, targets), "Helm is waiting for the release's objects")
	}
	notice.While(w.waits.task, describe, func() { err = wait() })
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
	if w.waits.strict {
		err = w.troubles(targets, timeout)
	}
	if err == nil {
		err = w.narrated(ready.Goal{}, targets, func() error { return wait(resources, max(time.Until(deadline), time.Second)) })
		if err != nil && w.waits.task.Err() == nil {
			err = errors.Join(err, w.troubles(targets, 0))
		}
	}
	if err != nil && w.waits.task.Err() != nil && w.waits.interrupted != nil {
		w.waits.interrupted()
	}
	return err
}

func (w waiter) troubles(targets []ready.Target, timeout time.Duration) error {
	ours := ready.Waiter{Client: w.waits.cluster, Goal: ready.Goal{Strict: true}, Timeout: timeout, Poll: 2 * time.Second}
	var causes []string
	for _, outcome := range ours.All(w.waits.task, targets) {
		if outcome.Err != nil {
			causes = append(causes, outcome.Err.Error())
		}
	}
	if causes == nil {
		return nil
	}
	return errors.New(strings.Join(causes, "\n"))
}
