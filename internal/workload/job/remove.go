package job

import (
	"context"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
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

// stopMargin is how long a pod may take to stop, beyond its grace period.
const stopMargin = time.Minute

// stop deletes a Job that may still have a pod running, and returns once its pods are gone.
// The deletion is in the foreground, so the Job remains until then, and a user who may not read pods can wait for it too.
func (r Runner) stop(ctx context.Context, resource cluster.Resource, pods *tracker) error {
	job := pods.job
	grace, given := nested.Value(job.Object, "spec", "template", "spec", "terminationGracePeriodSeconds").(int64)
	if !given {
		grace = corev1.DefaultTerminationGracePeriodSeconds
	}
	limit := time.Duration(grace)*time.Second + stopMargin
	deadline := time.Now().Add(limit)
	err := apply.DeleteInForeground(ctx, r.Client, resource, job)
	if err == nil {
		waiter := ready.Waiter{Client: r.Client, Goal: ready.Goal{Absent: true}, Timeout: limit, Poll: time.Second}
		_, err = waiter.One(ctx, ready.Target{Resource: resource, Namespace: job.GetNamespace(), Name: job.GetName(), Known: job})
	}
	// If someone else deleted the Job, its pods may have outlasted it.
	for err == nil && len(pods.active()) > 0 {
		err = parallel.Sleep(ctx, checkInterval)
		if time.Now().After(deadline) {
			err = fmt.Errorf("%s did not stop within %s", strings.Join(pods.active(), ", "), limit)
		}
	}
	if err != nil {
		return fmt.Errorf("Its pod may still be running, so look before you run the task again: %w", err)
	}
	return nil
}

// remove deletes the Job without waiting, if it is this task's. It also works for a task that was cancelled.
func (r Runner) remove(ctx context.Context, resource cluster.Resource, job *unstructured.Unstructured) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), r.Client.RequestTimeout())
	defer cancel()
	live, err := r.Client.Objects(resource, job.GetNamespace()).Get(ctx, job.GetName(), metav1.GetOptions{})
	isOtherJob := err == nil && !isRunOf(job, live)
	if apierrors.IsNotFound(err) || apierrors.IsForbidden(err) || isOtherJob {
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
