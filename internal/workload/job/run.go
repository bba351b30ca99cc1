package job

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/apply"
	"kubeplay/internal/base/nested"
	"kubeplay/internal/cluster"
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
	return r.supervise(ctx, resource, job, change.Object)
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
