package job

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/apply"
	"kubeplay/internal/base/nested"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/base/parallel"
	"kubeplay/internal/cluster"
	"kubeplay/internal/ready"
)

const (
	// runAnnotation tells this task's Job from another of its name, after an answer was lost.
	runAnnotation = "kubeplay/run"
	// The cluster ends and removes a Job this long after a task that was killed would have.
	deadlineMargin = time.Minute
	leftoverLife   = time.Hour
	// shortestLife gives the task time to read a kept Job's log.
	shortestLife = 5 * time.Minute
)

// Runner holds one task's settings.
type Runner struct {
	Client               *cluster.Client
	Timeout              time.Duration
	Keep, DryRun, Strict bool
}

// Run returns a nil outcome if no Job was started. The definition needs its namespace.
func (r Runner) Run(ctx context.Context, definition *unstructured.Unstructured) (*Outcome, error) {
	resource, err := r.Client.Resolve(ctx, "batch/v1", "Job")
	if err != nil {
		return nil, err
	}
	job := r.complete(definition)
	if !r.DryRun && !r.Keep {
		defer r.remove(ctx, resource, job)
	}
	change := (&apply.Applier{Client: r.Client, State: apply.Created, DryRun: r.DryRun, Strict: r.Strict}).Run(ctx, []*unstructured.Unstructured{job})[0]
	switch {
	case change.Err != nil:
		return nil, change.Err
	case !isRunOf(job, change.Object):
		return nil, fmt.Errorf("%s exists already, and was left as it is: delete it, or leave the name out to get a new one", change.Title())
	case r.DryRun:
		return &Outcome{Name: job.GetName()}, nil
	}
	err = r.await(ctx, resource, change.Object)
	outcome := &Outcome{Name: job.GetName()}
	if ctx.Err() == nil {
		outcome.read(ctx, r.Client, change.Object, err == nil)
	}
	return outcome, err
}

func isRunOf(definition, live *unstructured.Unstructured) bool {
	return live.GetAnnotations()[runAnnotation] == definition.GetAnnotations()[runAnnotation]
}

// complete draws the name itself, so that the Job can be found again whatever becomes of the create.
func (r Runner) complete(definition *unstructured.Unstructured) *unstructured.Unstructured {
	job := definition.DeepCopy()
	if job.GetName() == "" {
		job.SetName(apply.GenerateName(cmp.Or(job.GetGenerateName(), "kubeplay-")))
	}
	// The server names a field of the wrong shape.
	set := func(value any, path ...string) { _ = unstructured.SetNestedField(job.Object, value, path...) }
	fill := func(value any, path ...string) {
		if nested.Value(job.Object, path...) == nil {
			set(value, path...)
		}
	}
	fill(map[string]any{}, "metadata", "annotations")
	set(rand.Text(), "metadata", "annotations", runAnnotation)
	// A container that restarts in place runs once more than backoffLimit allows, and its pod and log are then deleted.
	set("Never", "spec", "template", "spec", "restartPolicy")
	if nested.Value(job.Object, "spec", "backoffLimitPerIndex") == nil {
		fill(int64(0), "spec", "backoffLimit")
	}
	if !r.Keep {
		fill(int64((r.Timeout + deadlineMargin).Seconds()), "spec", "activeDeadlineSeconds")
		fill(int64(leftoverLife.Seconds()), "spec", "ttlSecondsAfterFinished")
	}
	if life, given := nested.Value(job.Object, "spec", "ttlSecondsAfterFinished").(int64); given {
		set(max(life, int64(shortestLife.Seconds())), "spec", "ttlSecondsAfterFinished")
	}
	return job
}

var errNotAdmitted = errors.New("its pod was refused")

func (r Runner) await(ctx context.Context, resource cluster.Resource, job *unstructured.Unstructured) (err error) {
	waiting, stop := context.WithCancelCause(ctx)
	waiter := ready.Waiter{Client: r.Client, Goal: ready.Goal{Strict: true}, Timeout: r.Timeout, Poll: time.Second}
	parallel.Each(2, 2, func(side int) {
		if side == 0 {
			defer stop(nil)
			_, err = waiter.One(waiting, ready.Target{Resource: resource, Namespace: job.GetNamespace(), Name: job.GetName(), Known: job})
		} else if refusal := r.refusal(waiting, job); refusal != "" {
			stop(fmt.Errorf("%s: %w: %s", apply.Title(job), errNotAdmitted, refusal))
		}
	})
	if cause := context.Cause(waiting); errors.Is(cause, errNotAdmitted) {
		return notice.WithHint(cause, "Give the Job as a definition, with a securityContext that the namespace allows.")
	}
	return err
}

// refusal looks early on for a verdict of pod security, which the Job's controller would only keep meeting.
func (r Runner) refusal(ctx context.Context, job *unstructured.Unstructured) string {
	about := metav1.ListOptions{FieldSelector: "reason=FailedCreate,involvedObject.uid=" + string(job.GetUID())}
	for pause := time.Second; pause < 10*time.Second && parallel.Sleep(ctx, pause) == nil; pause *= 2 {
		events, err := r.Client.Typed().CoreV1().Events(job.GetNamespace()).List(ctx, about)
		if err != nil {
			break
		}
		for _, event := range events.Items {
			if strings.Contains(event.Message, "violates PodSecurity") || strings.Contains(event.Message, "security context constraint") {
				return event.Message
			}
		}
	}
	return ""
}

// remove also works for a task that was cancelled.
func (r Runner) remove(ctx context.Context, resource cluster.Resource, job *unstructured.Unstructured) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), r.Client.RequestTimeout())
	defer cancel()
	live, err := r.Client.Objects(resource, job.GetNamespace()).Get(ctx, job.GetName(), metav1.GetOptions{})
	if apierrors.IsNotFound(err) || apierrors.IsForbidden(err) || err == nil && !isRunOf(job, live) {
		return
	}
	if err == nil {
		var plan apply.ChangeSet
		plan.PlanDelete(resource, live)
		_, err = plan.CarryOut(ctx, r.Client, false)
	}
	if err != nil {
		notice.Warn(ctx, "%s could not be removed, so the cluster will do that later: %v", apply.Title(job), err)
	}
}
