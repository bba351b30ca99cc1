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
	"kubeplay/internal/predict"
)

const (
	// runAnnotation holds a random ID. It distinguishes this task's Job from another of the same name after a lost response.
	runAnnotation = "kubeplay/run"
	// deadlineMargin is added to the task's timeout for activeDeadlineSeconds, so that the cluster stops the Job of a killed task.
	deadlineMargin = time.Minute
	// defaultTTL is how long the cluster keeps a finished Job that the task failed to remove.
	defaultTTL = time.Hour
	// minTTL is the least ttlSecondsAfterFinished. It gives the task time to read the Job's log.
	minTTL = 5 * time.Minute
)

// Runner runs Jobs with one task's settings.
type Runner struct {
	Client  *cluster.Client
	Timeout time.Duration
	// Keep leaves the Job in the cluster.
	Keep bool
	// DryRun and Strict are passed to the Applier that creates the Job.
	DryRun, Strict bool
}

// Run creates the Job, waits for it to end, and removes it unless Keep is set. The definition must have a namespace.
// The outcome is nil if no Job was started.
func (r Runner) Run(ctx context.Context, definition *unstructured.Unstructured) (*Outcome, error) {
	resource, err := r.Client.Resolve(ctx, "batch/v1", "Job")
	if err != nil {
		return nil, err
	}
	job := r.withDefaults(definition)
	if !r.DryRun && !r.Keep {
		defer r.remove(ctx, resource, job)
	}
	applier := &apply.Applier{Client: r.Client, State: apply.Created, DryRun: r.DryRun, Strict: r.Strict}
	change := applier.Run(ctx, []*unstructured.Unstructured{job})[0]
	switch {
	case change.Err != nil:
		return nil, change.Err
	case !isRunOf(job, change.Object):
		return nil, fmt.Errorf("%s exists already, and was left as it is: delete it, or leave the name out to get a new one",
			change.Title())
	case r.DryRun:
		if !r.Keep {
			predict.Of(r.Client).Deleted(resource.GroupResource(), change.Object)
		}
		return &Outcome{Name: job.GetName()}, nil
	}
	return r.supervise(ctx, resource, job, change.Object)
}

// isRunOf reports whether live is the Job that was created from this definition.
func isRunOf(definition, live *unstructured.Unstructured) bool {
	return live.GetAnnotations()[runAnnotation] == definition.GetAnnotations()[runAnnotation]
}

// withDefaults returns a copy of the definition with a name, a run ID, and the settings that make it run once and clean up.
// It generates the name itself, so that the Job can be found even if the response to the create is lost.
func (r Runner) withDefaults(definition *unstructured.Unstructured) *unstructured.Unstructured {
	job := definition.DeepCopy()
	if job.GetName() == "" {
		job.SetName(apply.GenerateName(cmp.Or(job.GetGenerateName(), "kubeplay-")))
	}
	// A field of the wrong type is left for the server to reject.
	set := func(value any, path ...string) { _ = unstructured.SetNestedField(job.Object, value, path...) }
	setDefault := func(value any, path ...string) {
		if nested.Value(job.Object, path...) == nil {
			set(value, path...)
		}
	}
	setDefault(map[string]any{}, "metadata", "annotations")
	set(rand.Text(), "metadata", "annotations", runAnnotation)
	// A container that restarts in place runs once more than backoffLimit allows, and its pod and log are then deleted.
	set("Never", "spec", "template", "spec", "restartPolicy")
	if nested.Value(job.Object, "spec", "backoffLimitPerIndex") == nil {
		setDefault(int64(0), "spec", "backoffLimit")
	}
	if !r.Keep {
		setDefault(int64((r.Timeout + deadlineMargin).Seconds()), "spec", "activeDeadlineSeconds")
		setDefault(int64(defaultTTL.Seconds()), "spec", "ttlSecondsAfterFinished")
	}
	if ttl, given := nested.Value(job.Object, "spec", "ttlSecondsAfterFinished").(int64); given {
		set(max(ttl, int64(minTTL.Seconds())), "spec", "ttlSecondsAfterFinished")
	}
	return job
}
