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

// podGroup describes the pods of one workload, Service or selector: how to list them, and which of those listed belong.
type podGroup struct {
	// title names the group in messages.
	title string
	// owner is the workload or Service. It is nil for a plain selector.
	owner     *unstructured.Unstructured
	selection query.Selection
	// owns reports whether a pod that the selector matches really belongs to the owner. If it is nil, every match does.
	owns func(pod *corev1.Pod, controller *metav1.OwnerReference) bool
	// ended is set for a Job that will make no more pods.
	ended bool
	// terminating is set if a pod that is being deleted still belongs.
	terminating bool
}

func (g podGroup) endedError() error {
	return fmt.Errorf("%s has ended, and has no pod left that can be used", g.title)
}

// member converts an object to a pod, or returns nil if it does not belong to the group.
func (g podGroup) member(object *unstructured.Unstructured) *corev1.Pod {
	found := &corev1.Pod{}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, found); err != nil {
		return nil
	}
	if found.DeletionTimestamp != nil && !g.terminating {
		return nil
	}
	if controller := metav1.GetControllerOfNoCopy(found); g.owns != nil && (controller == nil || !g.owns(found, controller)) {
		return nil
	}
	return found
}

// CheckWorkload rejects text that is not KIND/NAME.
func CheckWorkload(workload string) error {
	if kind, name, _ := strings.Cut(workload, "/"); kind == "" || name == "" || strings.Contains(name, "/") {
		return fmt.Errorf("workload must be KIND/NAME, such as deployment/web, not %q", workload)
	}
	return nil
}

// resolveGroup reads the workload, if there is one, and returns the group of pods to choose from.
func (p Pods) resolveGroup(ctx context.Context) (podGroup, error) {
	g := podGroup{selection: query.Selection{Resource: ready.Pods, Namespace: p.Namespace}, terminating: p.Terminating}
	if p.Workload == "" {
		g.title = fmt.Sprintf("the selector %s in %s", p.Selector, p.Namespace)
		g.selection.Labels = p.Selector.String()
		return g, nil
	}
	owner, err := p.readOwner(ctx)
	if err != nil {
		return g, err
	}
	g.owner = owner
	g.title = fmt.Sprintf("%s %s/%s", owner.GetKind(), p.Namespace, owner.GetName())
	switch owner.GroupVersionKind().GroupKind().String() {
	case "Pod":
		g.selection.Name = owner.GetName()
		return g, nil
	case "Deployment.apps":
		g.owns = func(pod *corev1.Pod, controller *metav1.OwnerReference) bool {
			return isReplicaSetOf(owner.GetName(), controller.Name, pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey])
		}
	case "Job.batch":
		g.ended = ready.Goal{}.Evaluate(owner).Phase != ready.Pending
		fallthrough
	case "StatefulSet.apps", "DaemonSet.apps", "ReplicaSet.apps", "ReplicationController":
		g.owns = func(_ *corev1.Pod, controller *metav1.OwnerReference) bool { return controller.UID == owner.GetUID() }
	}
	selector, err := pod.SelectorOf(owner)
	if err != nil {
		return g, fmt.Errorf("%s has no selector of pods: name a workload or a Service that has one", g.title)
	}
	g.selection.Labels = selector.String()
	return g, nil
}

// maxNameLength is the longest name that a ReplicaSet can have.
const maxNameLength = 253

// isReplicaSetOf reports whether a ReplicaSet has the name that the controller would give it for this Deployment and
// pod template hash. Going by the name saves reading the ReplicaSets.
func isReplicaSetOf(deployment, replicaSet, hash string) bool {
	prefix, hasHash := strings.CutSuffix(replicaSet, "-"+hash)
	isTruncated := len(replicaSet) >= maxNameLength && strings.HasPrefix(deployment, prefix)
	return hasHash && (prefix == deployment || isTruncated)
}

// readOwner reads the object that Workload names. For a CronJob it returns the latest Job instead.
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

// latestJob returns the newest Job that the CronJob controls, or an error if it has none.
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
		return nil, fmt.Errorf("CronJob %s/%s has no Job now: wait for its schedule, or name a Job that it does not own as job/NAME",
			cronJob.GetNamespace(), cronJob.GetName())
	}
	return slices.MaxFunc(jobs, func(a, b *unstructured.Unstructured) int {
		return a.GetCreationTimestamp().Compare(b.GetCreationTimestamp().Time)
	}), nil
}
