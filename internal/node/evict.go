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
)

const (
	concurrency   = 16
	shortestPause = 200 * time.Millisecond
)

// eviction is one pod on its way out.
type eviction struct {
	pod         *corev1.Pod
	terminating bool  // it needs no further request
	removed     bool  // by this drain
	refusal     error // the last answer, while it is not leaving
}

// remove stands in for the library's loop, which evicts by name alone and so can hit a pod's successor on another node.
func (n Node) remove(ctx context.Context, d Drain, pods []corev1.Pod, progress *atomic.Value) (removed, terminating []string, err error) {
	pending := make([]*eviction, len(pods))
	for i := range pods {
		pending[i] = &eviction{pod: &pods[i], terminating: terminatesInTime(&pods[i], d.Grace)}
	}
	all := slices.Clone(pending)
	started := time.Now()
	nextDelay := backoff.Exponential(shortestPause, d.Poll)
	for err == nil {
		parallel.Each(len(pending), concurrency, func(i int) { n.evictOrDelete(ctx, d, pending[i]) })
		if d.Wait && !n.DryRun {
			pending, err = n.remaining(ctx, pending)
		} else {
			pending = slices.DeleteFunc(pending, func(p *eviction) bool { return p.terminating })
		}
		progress.Store(n.progress(pending, len(all)))
		left := d.Timeout - time.Since(started)
		permanent := slices.ContainsFunc(pending, func(p *eviction) bool { return p.refusal != nil && !isRetriable(p.refusal) })
		if err != nil || len(pending) == 0 || permanent || n.DryRun || (d.Timeout > 0 && left <= 0) {
			break
		}
		delay := nextDelay()
		if d.Timeout > 0 {
			delay = min(delay, left)
		}
		err = parallel.Sleep(ctx, delay)
	}

	refusals := []error{err}
	for _, p := range pending {
		switch {
		case p.terminating:
			terminating = append(terminating, title(p.pod))
		case n.DryRun && isRetriable(p.refusal):
			p.removed = true
			notice.Warn(ctx, "The drain would have to wait for pod %s: %v%s", title(p.pod), p.refusal, details(p.refusal))
		default:
			refusals = append(refusals, fmt.Errorf("Failed to delete pod %s: %w%s", title(p.pod), p.refusal, details(p.refusal)))
		}
	}
	for _, p := range all {
		if p.removed {
			removed = append(removed, title(p.pod))
		}
	}
	return removed, terminating, errors.Join(refusals...)
}

// progress names one pod: one that may not leave, if there is any.
func (n Node) progress(pending []*eviction, total int) string {
	if len(pending) == 0 {
		return ""
	}
	p := pending[0]
	why := "shutting down"
	if held := slices.IndexFunc(pending, func(p *eviction) bool { return !p.terminating }); held >= 0 {
		p = pending[held]
		why = "its removal was refused"
		if apierrors.HasStatusCause(p.refusal, policyv1.DisruptionBudgetCause) {
			why = "held by a disruption budget"
		}
	}
	return fmt.Sprintf("Node %s: %d of %d pods left; %s: %s", n.Name, len(pending), total, title(p.pod), why)
}

// terminatesInTime reports whether the pod is already shutting down, at least as fast as was asked.
func terminatesInTime(pod *corev1.Pod, grace *int64) bool {
	return pod.DeletionTimestamp != nil && (grace == nil || pod.DeletionGracePeriodSeconds == nil || *pod.DeletionGracePeriodSeconds <= *grace)
}

// evictOrDelete asks once for a pod to go.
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
	_, p.removed, p.refusal = edit.Edit[bool]{
		Client: n.Client, Read: read,
		Done:   func(_ context.Context, terminating, _ bool) (bool, error) { return terminating, nil },
		Send:   func(ctx context.Context, _ bool) (bool, error) { return true, n.request(ctx, d, p.pod) },
		IsRace: func(error) bool { return false },
	}.Run(ctx, false)
	if p.refusal != nil && !apierrors.IsTooManyRequests(p.refusal) && !transport.IsLost(p.refusal) {
		// The pod may have gone by itself.
		if terminating, _ := read(ctx); terminating {
			p.refusal = nil
		}
	}
	p.terminating = p.refusal == nil
}

func (n Node) request(ctx context.Context, d Drain, pod *corev1.Pod) error {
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

func (n Node) evict(ctx context.Context, apiVersion string, pod *corev1.Pod, options metav1.DeleteOptions) error {
	eviction, err := json.Marshal(policyv1.Eviction{
		TypeMeta:      metav1.TypeMeta{APIVersion: apiVersion, Kind: "Eviction"},
		ObjectMeta:    metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name},
		DeleteOptions: &options,
	})
	if err != nil {
		return err
	}
	// The client's own retries would sit out a budget's Retry-After, past the deadline.
	request := n.Client.Typed().CoreV1().RESTClient().Post().Namespace(pod.Namespace).Resource("pods").Name(pod.Name).SubResource("eviction").MaxRetries(0)
	if n.DryRun {
		request = request.Param("dryRun", metav1.DryRunAll)
	}
	return request.SetHeader("Content-Type", "application/json").Body(eviction).Do(ctx).Error()
}

func (n Node) remaining(ctx context.Context, pending []*eviction) ([]*eviction, error) {
	pods, err := n.pods(ctx, "")
	if err != nil {
		return pending, err
	}
	return slices.DeleteFunc(pending, func(p *eviction) bool {
		return !slices.ContainsFunc(pods, func(pod corev1.Pod) bool { return pod.UID == p.pod.UID })
	}), nil
}

// isRetriable reports whether a refusal can end by itself, as a disruption budget's does.
func isRetriable(err error) bool {
	return apierrors.IsTooManyRequests(err) || apierrors.IsConflict(err) || apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause)
}

// details names the disruption budget, which the server's message leaves out.
func details(err error) string {
	if cause, found := apierrors.StatusCause(err, policyv1.DisruptionBudgetCause); found {
		return " " + strings.TrimSuffix(cause.Message, ".") + ". Make room for its replacement, or raise wait_timeout."
	}
	return ""
}
