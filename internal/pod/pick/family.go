package pick

import (
	"context"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"kubeplay/internal/cluster"
	"kubeplay/internal/pod"
	"kubeplay/internal/query"
	"kubeplay/internal/ready"
)

// family is the pods that belong together.
type family struct {
	title     string
	owner     *unstructured.Unstructured
	selection query.Selection
	// owns tells the owner's pods from others that its selector matches too. It is nil where the selector is all.
	owns func(pod *corev1.Pod, controller *metav1.OwnerReference) bool
	// ended is set for a Job that will make no more pods.
	ended bool
	// terminating is set if a pod that is being deleted still belongs.
	terminating bool
}

func (f family) endedError() error {
	return fmt.Errorf("%s has ended, and has no pod left that can be used", f.title)
}

// member returns nil for a pod that does not belong.
func (f family) member(object *unstructured.Unstructured) *corev1.Pod {
	found := &corev1.Pod{}
	if runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, found) != nil || found.DeletionTimestamp != nil && !f.terminating {
		return nil
	}
	if controller := metav1.GetControllerOfNoCopy(found); f.owns != nil && (controller == nil || !f.owns(found, controller)) {
		return nil
	}
	return found
}

// CheckWorkload refuses text that is not KIND/NAME.
func CheckWorkload(workload string) error {
	if kind, name, _ := strings.Cut(workload, "/"); kind == "" || name == "" || strings.Contains(name, "/") {
		return fmt.Errorf("workload must be KIND/NAME, such as deployment/web, not %q", workload)
	}
	return nil
}

func (p Pods) family(ctx context.Context) (family, error) {
	f := family{selection: query.Selection{Resource: ready.Pods, Namespace: p.Namespace}, terminating: p.Terminating}
	if p.Workload == "" {
		f.title = fmt.Sprintf("the selector %s in %s", p.Selector, p.Namespace)
		f.selection.Labels = p.Selector.String()
		return f, nil
	}
	owner, err := p.readOwner(ctx)
	if err != nil {
		return f, err
	}
	f.owner = owner
	f.title = fmt.Sprintf("%s %s/%s", owner.GetKind(), p.Namespace, owner.GetName())
	switch owner.GroupVersionKind().GroupKind().String() {
	case "Pod":
		f.selection.Name = owner.GetName()
		return f, nil
	case "Deployment.apps":
		// This is how its controller names a ReplicaSet, so none needs to be read.
		f.owns = func(pod *corev1.Pod, controller *metav1.OwnerReference) bool {
			prefix, isSet := strings.CutSuffix(controller.Name, "-"+pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey])
			return isSet && (prefix == owner.GetName() || len(controller.Name) >= maxName && strings.HasPrefix(owner.GetName(), prefix))
		}
	case "Job.batch":
		f.ended = ready.Goal{}.Evaluate(owner).Phase != ready.Pending
		fallthrough
	case "StatefulSet.apps", "DaemonSet.apps", "ReplicaSet.apps", "ReplicationController":
		f.owns = func(_ *corev1.Pod, controller *metav1.OwnerReference) bool { return controller.UID == owner.GetUID() }
	}
	selector, err := pod.SelectorOf(owner)
	if err != nil {
		return f, fmt.Errorf("%s has no selector of pods: name a workload or a Service that has one", f.title)
	}
	f.selection.Labels = selector.String()
	return f, nil
}

const maxName = 253

// readOwner gives a CronJob's latest Job in its place.
func (p Pods) readOwner(ctx context.Context) (*unstructured.Unstructured, error) {
	if err := CheckWorkload(p.Workload); err != nil {
		return nil, err
	}
	kind, name, _ := strings.Cut(p.Workload, "/")
	resource, err := p.Client.ResolveAsKubectl(ctx, kind)
	if err != nil {
		return nil, err
	}
	owner, err := p.Client.Objects(resource, p.Namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, fmt.Errorf("cannot read %s in the namespace %s: %w", p.Workload, p.Namespace, err)
	}
	if resource.Group != "batch" || resource.Kind != "CronJob" {
		return owner, nil
	}
	return latestJob(ctx, p.Client, owner)
}

func latestJob(ctx context.Context, client *cluster.Client, cronJob *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	resource, err := client.Resolve(ctx, "batch/v1", "Job")
	if err != nil {
		return nil, err
	}
	jobs, err := query.List(ctx, client, query.Selection{Resource: resource, Namespace: cronJob.GetNamespace()})
	if err != nil {
		return nil, err
	}
	jobs = slices.DeleteFunc(jobs, func(job *unstructured.Unstructured) bool { return !metav1.IsControlledBy(job, cronJob) })
	if len(jobs) == 0 {
		return nil, fmt.Errorf("CronJob %s/%s has no Job now: wait for its schedule, or name a Job that it does not own as job/NAME", cronJob.GetNamespace(), cronJob.GetName())
	}
	return slices.MaxFunc(jobs, func(a, b *unstructured.Unstructured) int {
		return a.GetCreationTimestamp().Compare(b.GetCreationTimestamp().Time)
	}), nil
}
