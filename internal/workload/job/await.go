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

// Outcome is what the container that decided a Job's end did.
type Outcome struct {
	Name, Pod string
	// Code is nil unless the Job succeeded, or that container failed.
	Code *int32
	Log  []byte
}

// supervise waits for a Job's end while it tracks the pods, and returns the outcome.
func (r Runner) supervise(ctx context.Context, resource cluster.Resource, definition, job *unstructured.Unstructured) (outcome *Outcome, err error) {
	tracking, stop := context.WithCancel(ctx)
	defer stop()
	pods := newTracker(tracking, r.Client, definition, job)
	jobs := []func(){
		pods.watch,
		func() {
			defer stop()
			outcome, err = r.conclude(tracking, resource, pods)
		},
	}
	parallel.Each(len(jobs), len(jobs), func(i int) { jobs[i]() })
	return outcome, err
}

// conclude waits for the Job, chooses the container to report, stops what still runs, and then reads that container's log.
func (r Runner) conclude(ctx context.Context, resource cluster.Resource, pods *tracker) (*Outcome, error) {
	outcome := &Outcome{Name: pods.job.GetName()}
	last, err := r.await(ctx, resource, pods)
	if ctx.Err() != nil {
		return outcome, err
	}
	pods.refresh(ctx)
	states, unreadable := pods.snapshot()
	how := succeeded
	deciding := decidingPod(states, succeeded, "", pods.parallelism > 1)
	if err != nil {
		how = endingOf(last)
		deciding = causeOf(last, pods)
	} else if stopped := countedThoughCutShort(last, states); stopped != nil {
		how = failed
		deciding = stopped
		err = fmt.Errorf("%s is complete, but its work may not be: %s", apply.Title(last), pods.containersOf(stopped).explain())
	}
	var status corev1.ContainerStatus
	if deciding != nil {
		outcome.Pod = deciding.Name
		status = pods.containersOf(deciding).deciding()
	} else if unreadable != nil {
		notice.Warn(ctx, "The Job's log cannot be read: %v", unreadable)
	}
	log := pods.followerOf(outcome.Pod, status)
	outcome.Code = exitCode(status, how)

	// A Job that has not ended may be about to start another pod.
	mayRun := failure(last) == nil || unreadable != nil || len(pods.active()) > 0
	if how != succeeded && !r.Keep && mayRun {
		err = errors.Join(err, r.stop(ctx, resource, pods))
	}
	if log != nil {
		outcome.Log = readLog(ctx, log, status.State.Terminated == nil && slices.Contains(pods.active(), outcome.Pod))
	}
	return outcome, err
}

// await returns the Job as last seen, when it has ended, time is up, or a pod can't start.
func (r Runner) await(ctx context.Context, resource cluster.Resource, pods *tracker) (last *unstructured.Unstructured, err error) {
	job := pods.job
	waiting, stop := context.WithCancel(ctx)
	defer stop()
	waiter := ready.Waiter{Client: r.Client, Timeout: r.Timeout, Poll: time.Second}
	waiter.Diagnose = func(ctx context.Context, last *unstructured.Unstructured) string { return r.diagnose(ctx, last, pods) }
	var cannotStart error
	jobs := []func(){
		func() {
			defer stop()
			last, err = waiter.One(waiting, ready.Target{Resource: resource, Namespace: job.GetNamespace(), Name: job.GetName(), Known: job})
		},
		func() {
			defer stop()
			cannotStart = startupCheck{tracker: pods, since: map[string]time.Time{}}.run(waiting)
		},
	}
	parallel.Each(len(jobs), len(jobs), func(i int) { jobs[i]() })
	if err != nil && cannotStart != nil {
		return last, fmt.Errorf("%s: %w", apply.Title(job), cannotStart)
	}
	return last, err
}

// diagnose says why a Job did not succeed.
func (r Runner) diagnose(ctx context.Context, job *unstructured.Unstructured, pods *tracker) string {
	pods.refresh(ctx)
	if deciding := causeOf(job, pods); deciding != nil {
		if cause := pods.containersOf(deciding).explain(); cause != "" {
			return cause
		}
	}
	return ready.Diagnose(ctx, r.Client, job)
}

func exitCode(status corev1.ContainerStatus, how ending) *int32 {
	if how == succeeded {
		return new(int32)
	}
	if ended := status.State.Terminated; hasRun(status) && ended != nil && ended.ExitCode != 0 {
		return &ended.ExitCode
	}
	return nil
}

// readLog only warns of what it cannot read, since the Job has run all the same.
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
