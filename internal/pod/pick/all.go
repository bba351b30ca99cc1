package pick

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"kubeplay/internal/base/notice"
	"kubeplay/internal/base/parallel"
	"kubeplay/internal/predict"
)

// All returns every pod that has not ended and is not being deleted. It waits until one of them is ready and each is
// usable. After the timeout it returns them as they are, and fails only if there is none.
func (p Pods) All(ctx context.Context) ([]*corev1.Pod, error) {
	group, err := p.resolveGroup(ctx)
	if err != nil {
		return nil, err
	}
	if p.Usable == nil {
		p.Usable = Ready
	}
	var found Found
	progress := func(context.Context) string { return group.title + ": waiting until every pod runs, and one is ready" }
	notice.ReportWhile(ctx, progress, func() { found, err = p.pollUntilAllUsable(ctx, group) })
	if err != nil {
		return nil, err
	}
	if live := found.live(); len(live) > 0 {
		return live, nil
	}
	if group.ended {
		return nil, group.endedError()
	}
	return nil, p.timeoutError(ctx, group, found)
}

// pollUntilAllUsable lists the group every second, until one live pod is ready and each is usable, or until the timeout.
// It returns the last listing. A Job that has ended is listed only once.
func (p Pods) pollUntilAllUsable(ctx context.Context, group podGroup) (Found, error) {
	deadline := time.Now().Add(p.Timeout)
	isUnusable := func(pod *corev1.Pod) bool { return !p.Usable(pod) }
	for {
		found, err := p.list(ctx, group)
		live := found.live()
		allUsable := slices.ContainsFunc(live, Ready) && !slices.ContainsFunc(live, isUnusable)
		if err != nil || allUsable || group.ended || !time.Now().Before(deadline) {
			return found, err
		}
		if err := predict.Of(p.Client).CheckPodsKnown(p.Namespace); err != nil {
			return found, err
		}
		if err := parallel.Sleep(ctx, min(time.Second, time.Until(deadline))); err != nil {
			return found, err
		}
	}
}

// live returns the pods that have not ended, the usable ones first.
func (f Found) live() []*corev1.Pod {
	return slices.DeleteFunc(slices.Concat(f.Usable, f.Others), Ended)
}
