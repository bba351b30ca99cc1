package pick

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"kubeplay/internal/base/notice"
	"kubeplay/internal/base/parallel"
)

// All returns every pod that has not ended and is not being deleted. It waits until one of them is ready and each is
// usable. When the time is up it returns them as they are, and fails only if there is none.
func (p Pods) All(ctx context.Context) ([]*corev1.Pod, error) {
	family, err := p.family(ctx)
	if err != nil {
		return nil, err
	}
	if p.Usable == nil {
		p.Usable = Ready
	}
	var found Found
	var live []*corev1.Pod
	deadline := time.Now().Add(p.Timeout)
	notice.ReportWhile(ctx, func(context.Context) string { return family.title + ": waiting until every pod runs, and one is ready" }, func() {
		for err == nil {
			found, err = p.look(ctx, family)
			live = slices.DeleteFunc(slices.Concat(found.Usable, found.Others), Ended)
			settled := slices.ContainsFunc(live, Ready) && !slices.ContainsFunc(live, func(pod *corev1.Pod) bool { return !p.Usable(pod) })
			if err != nil || settled || family.ended || !time.Now().Before(deadline) {
				return
			}
			err = parallel.Sleep(ctx, min(time.Second, time.Until(deadline)))
		}
	})
	switch {
	case err != nil:
		return nil, err
	case len(live) > 0:
		return live, nil
	case family.ended:
		return nil, family.endedError()
	}
	return nil, p.timeoutError(ctx, family, found)
}
