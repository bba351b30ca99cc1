package helm

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"helm.sh/helm/v4/pkg/kube"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/cli-runtime/pkg/resource"

	"kubeplay/internal/base/backoff"
	"kubeplay/internal/base/parallel"
)

const (
	firstPoll   = 20 * time.Millisecond
	slowestPoll = 500 * time.Millisecond
)

// helm3Waiter checks readiness as Helm 3 does, with the same requests, but polls more often than Helm's two seconds.
type helm3Waiter struct {
	// Waiter is the SDK's legacy one, which watches hooks.
	kube.Waiter

	client    *kubeClient
	hooksOnly bool
}

func (w helm3Waiter) Wait(resources kube.ResourceList, timeout time.Duration) error {
	if w.hooksOnly {
		return nil
	}
	return w.client.awaitReady(resources, timeout, false)
}

func (w helm3Waiter) WaitWithJobs(resources kube.ResourceList, timeout time.Duration) error {
	if w.hooksOnly {
		return nil
	}
	return w.client.awaitReady(resources, timeout, true)
}

// WaitForDelete waits until the resources are gone. It waits for hooks even if the task does not wait, since a hook's
// replacement would otherwise be deleted along with it.
func (w helm3Waiter) WaitForDelete(resources kube.ResourceList, timeout time.Duration) error {
	if w.hooksOnly {
		resources = resources.Filter(isHook)
	}
	return w.client.poll(resources, timeout, "still exists", func(_ context.Context, info *resource.Info) (bool, error) {
		_, err := helperFor(info).Get(info.Namespace, info.Name)
		if apierrors.IsNotFound(err) {
			return true, nil
		}
		return false, err
	})
}

// awaitReady polls until the resources are ready by Helm 3's rules.
func (c *kubeClient) awaitReady(resources kube.ResourceList, timeout time.Duration, withJobs bool) error {
	checker := kube.NewReadyChecker(c.cluster.Typed(), kube.PausedAsReady(true), kube.CheckJobs(withJobs))
	return c.poll(resources, timeout, "is not ready", checker.IsReady)
}

// checkFunc reads one object, and reports whether it is in the state that a wait is for.
type checkFunc func(context.Context, *resource.Info) (bool, error)

// poll returns once all resources pass the check in a row. While one of them fails it, only that one is read.
// At the timeout, the error names that resource, followed by problem.
func (c *kubeClient) poll(resources kube.ResourceList, timeout time.Duration, problem string, check checkFunc) error {
	ctx, cancel := context.WithTimeout(c.task, timeout)
	defer cancel()
	delay := backoff.Exponential(firstPoll, slowestPoll)
	next := 0
	passedInARow := 0
	for passedInARow < len(resources) {
		info := resources[next]
		passed, err := check(ctx, info)
		if passed && err == nil {
			next = (next + 1) % len(resources)
			passedInARow++
			continue
		}
		if err != nil && ctx.Err() == nil && !isRetriable(err) {
			return err
		}
		if ctxErr := parallel.Sleep(ctx, delay()); ctxErr != nil {
			if errors.Is(err, ctxErr) {
				err = nil
			}
			return errors.Join(fmt.Errorf("%w: %s %s %s", ctxErr, info.Mapping.GroupVersionKind.Kind, info.Name, problem), err)
		}
		passedInARow = 0
	}
	return nil
}

func isHook(info *resource.Info) bool {
	return objectOf(info).GetAnnotations()[releasev1.HookAnnotation] != ""
}

// isRetriable reports whether a read failed because of the server or the network, so that a wait should go on.
func isRetriable(err error) bool {
	var status apierrors.APIStatus
	if errors.As(err, &status) {
		return status.Status().Code >= http.StatusInternalServerError || status.Status().Code == http.StatusTooManyRequests
	}
	_, isNetworkError := errors.AsType[*url.Error](err)
	return isNetworkError
}
