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

// helm3Waiter judges objects as Helm 3 does and with the same reads, but looks more often than its two seconds.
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

// WaitForDelete always waits for a hook, whose successor would otherwise vanish with it.
func (w helm3Waiter) WaitForDelete(resources kube.ResourceList, timeout time.Duration) error {
	if w.hooksOnly {
		resources = resources.Filter(func(info *resource.Info) bool { return objectOf(info).GetAnnotations()[releasev1.HookAnnotation] != "" })
	}
	return w.client.await(resources, timeout, "still exists", func(_ context.Context, info *resource.Info) (bool, error) {
		_, err := helperFor(info).Get(info.Namespace, info.Name)
		if apierrors.IsNotFound(err) {
			return true, nil
		}
		return false, err
	})
}

func (c *kubeClient) awaitReady(resources kube.ResourceList, timeout time.Duration, withJobs bool) error {
	checker := kube.NewReadyChecker(c.cluster.Typed(), kube.PausedAsReady(true), kube.CheckJobs(withJobs))
	return c.await(resources, timeout, "is not ready", checker.IsReady)
}

// await returns once all resources pass in one round. While one of them doesn't, it reads only that one.
func (c *kubeClient) await(resources kube.ResourceList, timeout time.Duration, fault string, passes func(context.Context, *resource.Info) (bool, error)) error {
	ctx, cancel := context.WithTimeout(c.task, timeout)
	defer cancel()
	for at, inARow, delay := 0, 0, backoff.Exponential(firstPoll, slowestPoll); inARow < len(resources); {
		info := resources[at]
		passed, err := passes(ctx, info)
		if passed && err == nil {
			at = (at + 1) % len(resources)
			inARow = inARow + 1
			continue
		}
		if err != nil && ctx.Err() == nil && !isRetriable(err) {
			return err
		}
		if ended := parallel.Sleep(ctx, delay()); ended != nil {
			if errors.Is(err, ended) {
				err = nil
			}
			return errors.Join(fmt.Errorf("%w: %s %s %s", ended, info.Mapping.GroupVersionKind.Kind, info.Name, fault), err)
		}
		inARow = 0
	}
	return nil
}

// isRetriable reports whether a read failed for a fault of the server or the network, which a wait outlasts.
func isRetriable(err error) bool {
	var status apierrors.APIStatus
	if errors.As(err, &status) {
		return status.Status().Code >= http.StatusInternalServerError || status.Status().Code == http.StatusTooManyRequests
	}
	_, unanswered := errors.AsType[*url.Error](err)
	return unanswered
}
