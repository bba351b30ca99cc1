package node

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kubeplay/internal/apply"
	"kubeplay/internal/base/backoff"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/base/parallel"
	"kubeplay/internal/cluster/edit"
	"kubeplay/internal/cluster/transport"
	"kubeplay/internal/predict"
)

const (
	// concurrency is how many requests are in flight at a time.
	concurrency     = 16
	firstRetryDelay = 200 * time.Millisecond
)

// eviction is the state of one pod's removal.
type eviction struct {
	pod *corev1.Pod
	// terminating is set once the pod is shutting down or gone, so that it needs no further request.
	terminating bool
	// removed is set if this drain's request caused that.
	removed bool
	// err is the error of the last request, as long as the pod is not terminating.
	err error
}

// remove evicts or deletes the pods, retries those that are held up, and with d.Wait waits until they are gone. It stores a line
// of progress after each round, and returns the pods that it removed and those that were still terminating at the end.
// It replaces the loop of kubectl's library, which evicts by name alone and so can hit a pod's successor on another node.
func (n Node) remove(ctx context.Context, d Drain, pods []corev1.Pod, progress *atomic.Value) (removed, terminating []string, err error) {
	all := make([]*eviction, len(pods))
	for i := range pods {
		all[i] = &eviction{pod: &pods[i], terminating: terminatesInTime(&pods[i], d.Grace)}
	}
	pending, err := n.retryEvictions(ctx, d, all, progress)

	errs := []error{err}
	for _, p := range pending {
		switch {
		case p.terminating:
			terminating = append(terminating, podName(p.pod))
		case n.DryRun && isRetriable(p.err):
			p.removed = true
			notice.Warn(ctx, "The drain would have to wait for pod %s: %v%s", podName(p.pod), p.err, budgetHint(p.err))
		default:
			errs = append(errs, fmt.Errorf("Failed to delete pod %s: %w%s", podName(p.pod), p.err, budgetHint(p.err)))
		}
	}
	for _, p := range all {
		if p.removed {
			predict.Of(n.Client).Deleted(corev1.Resource("pods"), predict.FromTyped(p.pod))
			removed = append(removed, podName(p.pod))
		}
	}
	return removed, terminating, errors.Join(errs...)
}

// retryEvictions sends rounds of requests until no pod is pending, one fails permanently, or the timeout has passed.
// A dry run has one round. It returns the evictions that are still pending.
func (n Node) retryEvictions(ctx context.Context, d Drain, all []*eviction, progress *atomic.Value) (pending []*eviction, err error) {
	pending = slices.Clone(all)
	started := time.Now()
	nextDelay := backoff.Exponential(firstRetryDelay, d.Poll)
	for {
		parallel.Each(len(pending), concurrency, func(i int) { n.evictOrDelete(ctx, d, pending[i]) })
		if d.Wait && !n.DryRun {
			pending, err = n.remaining(ctx, pending)
		} else {
			pending = slices.DeleteFunc(pending, func(p *eviction) bool { return p.terminating })
		}
		progress.Store(n.progress(pending, len(all)))
		left := d.Timeout - time.Since(started)
		timedOut := d.Timeout > 0 && left <= 0
		failedPermanently := slices.ContainsFunc(pending, func(p *eviction) bool { return p.err != nil && !isRetriable(p.err) })
		if err != nil || len(pending) == 0 || failedPermanently || n.DryRun || timedOut {
			return pending, err
		}
		delay := nextDelay()
		if d.Timeout > 0 {
			delay = min(delay, left)
		}
		if err := parallel.Sleep(ctx, delay); err != nil {
			return pending, err
		}
	}
}

// progress returns a line that counts the pending pods and names one of them, preferably one whose removal was rejected.
func (n Node) progress(pending []*eviction, total int) string {
	if len(pending) == 0 {
		return ""
	}
	p := pending[0]
	why := "shutting down"
	if blocked := slices.IndexFunc(pending, func(p *eviction) bool { return !p.terminating }); blocked >= 0 {
		p = pending[blocked]
		why = "its removal was rejected"
		if apierrors.HasStatusCause(p.err, policyv1.DisruptionBudgetCause) {
			why = "held by a disruption budget"
		}
	}
	return fmt.Sprintf("Node %s: %d of %d pods left; %s: %s", n.Name, len(pending), total, podName(p.pod), why)
}

// terminatesInTime reports whether the pod is already shutting down, with a grace period no longer than the one asked for.
func terminatesInTime(pod *corev1.Pod, grace *int64) bool {
	if pod.DeletionTimestamp == nil {
		return false
	}
	return grace == nil || pod.DeletionGracePeriodSeconds == nil || *pod.DeletionGracePeriodSeconds <= *grace
}

// evictOrDelete makes one attempt to remove a pod that is not terminating yet, and records the outcome in p.
// A pod that is gone, or whose name another pod has taken, counts as terminating.
func (n Node) evictOrDelete(ctx context.Context, d Drain, p *eviction) {
	if p.terminating {
		return
	}
	read := func(ctx context.Context) (terminating bool, err error) {
		now, err := n.Client.Typed().CoreV1().Pods(p.pod.Namespace).Get(ctx, p.pod.Name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			return true, nil
		}
		return err == nil && (now.UID != p.pod.UID || terminatesInTime(now, d.Grace)), err
	}
	_, p.removed, p.err = edit.Edit[bool]{
		Client: n.Client, Read: read,
		Done:   func(_ context.Context, terminating, _ bool) (bool, error) { return terminating, nil },
		Send:   func(ctx context.Context, _ bool) (bool, error) { return true, n.sendRemoval(ctx, d, p.pod) },
		IsRace: func(error) bool { return false },
	}.Run(ctx, false)
	if p.err != nil && !apierrors.IsTooManyRequests(p.err) && !transport.IsLost(p.err) {
		// The pod may have gone by itself.
		if terminating, _ := read(ctx); terminating {
			p.err = nil
		}
	}
	p.terminating = p.err == nil
}

// sendRemoval sends the eviction, or the delete with d.DisableEviction. It has a UID precondition, so it never hits a successor.
func (n Node) sendRemoval(ctx context.Context, d Drain, pod *corev1.Pod) error {
	options := metav1.DeleteOptions{
		GracePeriodSeconds: d.Grace,
		Preconditions:      &metav1.Preconditions{UID: &pod.UID},
		DryRun:             apply.DryRunOption(n.DryRun),
	}
	if d.DisableEviction {
		return n.Client.Typed().CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, options)
	}
	err := n.evict(ctx, "policy/v1", pod, options)
	// Before 1.22 the server takes an eviction only in the older version, which has the same fields.
	if apierrors.IsBadRequest(err) && strings.Contains(err.Error(), "cannot be handled as a Eviction") {
		return n.evict(ctx, "policy/v1beta1", pod, options)
	}
	return err
}

// evict posts an Eviction of this API version for the pod.
func (n Node) evict(ctx context.Context, apiVersion string, pod *corev1.Pod, options metav1.DeleteOptions) error {
	eviction, err := json.Marshal(policyv1.Eviction{
		TypeMeta:      metav1.TypeMeta{APIVersion: apiVersion, Kind: "Eviction"},
		ObjectMeta:    metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name},
		DeleteOptions: &options,
	})
	if err != nil {
		return err
	}
	// The client's own retries would wait for a budget's Retry-After, past the deadline.
	request := n.Client.Typed().CoreV1().RESTClient().Post().
		Namespace(pod.Namespace).Resource("pods").Name(pod.Name).SubResource("eviction").MaxRetries(0)
	if n.DryRun {
		request = request.Param("dryRun", metav1.DryRunAll)
	}
	return request.SetHeader("Content-Type", "application/json").Body(eviction).Do(ctx).Error()
}

// remaining returns the evictions whose pods are still on the node.
func (n Node) remaining(ctx context.Context, pending []*eviction) ([]*eviction, error) {
	pods, err := n.listPods(ctx, "")
	if err != nil {
		return pending, err
	}
	return slices.DeleteFunc(pending, func(p *eviction) bool {
		return !slices.ContainsFunc(pods, func(pod corev1.Pod) bool { return pod.UID == p.pod.UID })
	}), nil
}

// isRetriable reports whether the cause of an error can pass by itself, as with a disruption budget.
func isRetriable(err error) bool {
	return apierrors.IsTooManyRequests(err) || apierrors.IsConflict(err) || apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause)
}

// budgetHint returns a suffix for a message that names the disruption budget behind err, which the server's message leaves out.
// It is empty for any other error.
func budgetHint(err error) string {
	if cause, found := apierrors.StatusCause(err, policyv1.DisruptionBudgetCause); found {
		return " " + strings.TrimSuffix(cause.Message, ".") + ". Make room for its replacement, or raise wait_timeout."
	}
	return ""
}
