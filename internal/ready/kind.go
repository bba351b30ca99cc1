package ready

import (
	"cmp"
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"kubeplay/internal/base/backoff"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/cluster"
	"kubeplay/internal/predict"
)

// Kind waits until the cluster serves a kind that someone else is installing, and returns its resource. It also waits through a
// 503, since an aggregated API may still be starting.
func Kind(
	ctx context.Context, client *cluster.Client, apiVersion, kind string, deadline time.Time,
) (resource cluster.Resource, err error) {
	absent := func() bool { return cluster.IsUnknownKind(err) || apierrors.IsServiceUnavailable(err) }
	var cancelled error
	notice.ReportWhile(ctx, func(context.Context) string { return fmt.Sprintf("%s in %s: not served yet", kind, apiVersion) }, func() {
		cancelled = backoff.Exponential(minPause, time.Second).Until(ctx, true, true, func(ctx context.Context) (bool, error) {
			resource, err = client.Resolve(cluster.SkipBrokenAPIs(ctx), apiVersion, kind)
			if absent() {
				err = cmp.Or(predict.Of(client).CheckKindKnown(kind), err)
			}
			return !absent() || time.Now().After(deadline), nil
		})
	})
	if cancelled == nil && absent() {
		// The cause is not wrapped, since callers treat an UnknownKindError as "there are no such objects".
		return resource, notice.WithHint(fmt.Errorf("Timed out waiting for the kind %s: %s", kind, err.Error()),
			"Check the spelling and the API version, and what installs it, or raise wait_timeout.")
	}
	return resource, cmp.Or(cancelled, err)
}
