package job

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/apply"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/base/parallel"
	"kubeplay/internal/cluster"
	"kubeplay/internal/ready"
)

// Outcome is the result of a Job, taken from the one container that best explains how it ended.
type Outcome struct {
	// Name is the Job's, and Pod that of the container's pod.
	Name, Pod string
	// Code is nil unless the Job succeeded, or that container failed.
	Code *int32
	Log  []byte
}

// supervise waits for a Job's end while it tracks the pods, and returns the outcome.
func (r Runner) supervise(
	ctx context.Context, resource cluster.Resource, definition, job *unstructured.Unstructured,
) (outcome *Outcome, err error) {
	tracking, stop := context.WithCancel(ctx)
	defer stop()
	pods := newTracker(tracking, r.Client, definition, job)
	tasks := []func(){
		pods.watch,
		func() {
			defer stop()
			outcome, err = r.collectOutcome(tracking, resource, pods)
		},
	}
	parallel.Each(len(tasks), len(tasks), func(i int) { tasks[i]() })
	return outcome, err
}

// collectOutcome waits for the Job, chooses the container to report, stops what still runs, and then reads that container's log.
func (r Runner) collectOutcome(ctx context.Context, resource cluster.Resource, pods *tracker) (*Outcome, error) {
	outcome := &Outcome{Name: pods.job.GetName()}
	last, err := r.await(ctx, resource, pods)
	if ctx.Err() != nil {
		return outcome, err
	}
	// The diagnosis of a failed Job has just listed its pods.
	if !pods.isListedSinceFailure(last) {
		pods.refresh(ctx, last)
	}
	states, unreadable := pods.snapshot()
	end := succeeded
	reported := podToReport(states, succeeded, "", pods.parallelism > 1)
	if err != nil {
		end = endingOf(last)
		reported = podToBlame(last, pods)
	} else if stopped := falseSuccess(last, states); stopped != nil {
		end = failed
		reported = stopped
		err = fmt.Errorf("%s is complete, but its work may not be: %s", apply.Title(last), pods.containersOf(stopped).explain())
	}
	var status corev1.ContainerStatus
	if reported != nil {
		outcome.Pod = reported.Name
		status = pods.containersOf(reported).containerToReport()
	} else if unreadable != nil {
		notice.Warn(ctx, "The Job's log cannot be read: %v", unreadable)
	}
	log := pods.followerOf(outcome.Pod, status)
	outcome.Code = exitCode(status, end)

	// A Job that has not ended may be about to start another pod.
	mayRun := failureCondition(last) == nil || unreadable != nil || len(pods.active()) > 0
	if end != succeeded && !r.Keep && mayRun {
		err = errors.Join(err, r.stop(ctx, resource, pods))
	}
	if log != nil {
		stillRuns := status.State.Terminated == nil && slices.Contains(pods.active(), outcome.Pod)
		outcome.Log = readLog(ctx, log, stillRuns)
	}
	return outcome, err
}

// await waits until the Job has ended, the timeout has passed, or a pod can't start. It returns the Job as last seen.
func (r Runner) await(ctx context.Context, resource cluster.Resource, pods *tracker) (last *unstructured.Unstructured, err error) {
	job := pods.job
	waiting, stop := context.WithCancel(ctx)
	defer stop()
	waiter := ready.Waiter{Client: r.Client, Timeout: r.Timeout, Poll: time.Second}
	waiter.Diagnose = func(ctx context.Context, last *unstructured.Unstructured) string { return r.diagnose(ctx, last, pods) }
	target := ready.Target{Resource: resource, Namespace: job.GetNamespace(), Name: job.GetName(), Known: job}
	var cannotStart error
	tasks := []func(){
		func() {
			defer stop()
			last, err = waiter.One(waiting, target)
		},
		func() {
			defer stop()
			cannotStart = startupCheck{tracker: pods, since: map[string]time.Time{}}.run(waiting)
		},
	}
	parallel.Each(len(tasks), len(tasks), func(i int) { tasks[i]() })
	if err != nil && cannotStart != nil {
		return last, fmt.Errorf("%s: %w", apply.Title(job), cannotStart)
	}
	return last, err
}

// diagnose says why a Job has not succeeded: from the pod to blame if that has run, and otherwise from the general diagnosis.
func (r Runner) diagnose(ctx context.Context, job *unstructured.Unstructured, pods *tracker) string {
	pods.refresh(ctx, job)
	if reported := podToBlame(job, pods); reported != nil {
		if cause := pods.containersOf(reported).explain(); cause != "" {
			return cause
		}
	}
	return ready.Diagnose(ctx, r.Client, job)
}

// exitCode returns 0 for a Job that succeeded, the container's exit code if that failed, and otherwise nil.
func exitCode(status corev1.ContainerStatus, end ending) *int32 {
	if end == succeeded {
		return new(int32)
	}
	if ended := status.State.Terminated; hasRun(status) && ended != nil && ended.ExitCode != 0 {
		return &ended.ExitCode
	}
	return nil
}

// readLog returns a follower's log. An unreadable or incomplete log is only a warning, since the Job has run regardless.
func readLog(ctx context.Context, log *follower, stillRuns bool) []byte {
	text, truncated, err := log.finish(ctx, stillRuns)
	switch {
	case err != nil && len(text) == 0:
		notice.Warn(ctx, "The Job's log cannot be read: %v", err)
	case err != nil:
		notice.Warn(ctx, "A part of the Job's log may be missing: %v", err)
	}
	if truncated {
		notice.Warn(ctx, "The Job's log passes the limit of %d MiB, so only its end is returned.", log.transcript.limit>>20)
	}
	return text
}
