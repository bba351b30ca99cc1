package prune

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"kubeplay/internal/base/nested"
)

// workloadKinds have a pod template. The set's own objects count too, whatever their kind.
var workloadKinds = []schema.GroupKind{
	{Group: "apps", Kind: "Deployment"},
	statefulSetKind,
	{Group: "apps", Kind: "DaemonSet"},
	{Group: "apps", Kind: "ReplicaSet"},
	{Kind: "ReplicationController"},
	{Group: "batch", Kind: "CronJob"},
	{Group: "batch", Kind: "Job"},
	{Group: "apps.openshift.io", Kind: "DeploymentConfig"},
	{Group: "argoproj.io", Kind: "Rollout"},
}

// referenceFields are the fields of a pod spec that refer to a ConfigMap or a Secret, wherever in it they stand.
var referenceFields = map[string]schema.GroupKind{
	"configMap":            configMapKind,
	"configMapRef":         configMapKind,
	"configMapKeyRef":      configMapKind,
	"secret":               secretKind,
	"secretRef":            secretKind,
	"secretKeyRef":         secretKind,
	"imagePullSecrets":     secretKind,
	"nodePublishSecretRef": secretKind,
	"azureFile":            secretKind,
}

// isConfig reports whether the object is a ConfigMap or a Secret.
func isConfig(object *unstructured.Unstructured) bool {
	return kindOf(object) == configMapKind || kindOf(object) == secretKind
}

// keepInUse keeps each ConfigMap and Secret that a pod or a workload's template refers to.
// Without it the next pod could not start (fluxcd/flux2#3378).
func (r *run) keepInUse(ctx context.Context, p *plan, desired []Desired) error {
	namespaces := sets.New[string]()
	for _, object := range filter(p.toDelete, isConfig) {
		namespaces.Insert(object.GetNamespace())
	}
	// users maps each ConfigMap and Secret to one object that refers to it.
	users := map[Member]Member{}
	// remedies names the permission that the task lacks, for each namespace where it cannot see every user.
	remedies := map[string]string{}
	for _, namespace := range sets.List(namespaces) {
		objects, forbidden, err := r.listPodsAndWorkloads(ctx, namespace)
		switch {
		case apierrors.IsForbidden(err):
			remedies[namespace] = "To find out, the task needs permission to list pods and workloads in the namespace " + namespace
			continue
		case err != nil:
			return fmt.Errorf("it is not known what uses the set's ConfigMaps and Secrets: %w", err)
		case len(forbidden) > 0:
			remedies[namespace] = needsPermission(forbidden)
		}
		for _, user := range slices.Backward(r.remainingUsers(objects, p, desired)) {
			for _, reference := range referencesOf(user) {
				users[reference] = MemberOf(user)
			}
		}
	}
	p.postpone(func(object *unstructured.Unstructured) string {
		switch user, used := users[MemberOf(object)]; {
		case used:
			return user.String() + " still refers to it" + r.advice(". A later run prunes it")
		case isConfig(object) && remedies[object.GetNamespace()] != "":
			return "it may be in use. " + remedies[object.GetNamespace()]
		}
		return ""
	})
	return nil
}

// listPodsAndWorkloads lists a namespace's workloads and pods, and fails if the pods cannot be listed. It also returns the
// queries for workloads that are forbidden.
func (r *run) listPodsAndWorkloads(
	ctx context.Context, namespace string,
) (objects []*unstructured.Unstructured, forbidden []Query, err error) {
	pods, err := r.cluster.List(ctx, Query{Kind: podKind, Namespace: namespace})
	if err != nil {
		return nil, nil, err
	}
	queries := make([]Query, len(workloadKinds))
	for i, kind := range workloadKinds {
		queries[i] = Query{Kind: kind, Namespace: namespace}
	}
	workloads, forbidden, err := listVisible(ctx, r.cluster, queries)
	return append(workloads, pods...), forbidden, err
}

// remainingUsers returns the objects whose references count: the members that stay, and those of the listed pods and
// workloads that outlast this run and may start a container.
func (r *run) remainingUsers(objects []*unstructured.Unstructured, p *plan, desired []Desired) (users []*unstructured.Unstructured) {
	own := sets.New[Member]()
	// losing holds the objects whose dependents go.
	losing := sets.New[types.UID]()
	for _, d := range desired {
		if d.Object == nil {
			continue
		}
		own.Insert(d.Member)
		users = append(users, d.Object)
		if r.DryRun && r.Waits && d.Changes { // The real run would have waited for its pods to be replaced.
			losing.Insert(d.Object.GetUID())
		}
	}
	users = append(users, p.toKeep...)
	deleted := uidsOf(p.toDelete)
	if !r.Orphans {
		losing = losing.Union(deleted)
	}
	going := dependents(losing, objects).Union(deleted)
	for _, object := range objects {
		if !own.Has(MemberOf(object)) && !going.Has(object.GetUID()) && !isTerminating(object) && !isOldRevision(object) {
			users = append(users, object)
		}
	}
	return users
}

// isOldRevision reports whether the object only keeps a workload's history. Those stay for ten rollouts by default.
func isOldRevision(object *unstructured.Unstructured) bool {
	keepsHistory := object.GetKind() == "ReplicaSet" || object.GetKind() == "ReplicationController"
	return keepsHistory && metav1.GetControllerOfNoCopy(object) != nil && nested.Number(object.Object, "spec", "replicas") == 0
}

// referencesOf returns the ConfigMaps and Secrets that an object needs.
// Besides those in pod specs, they are a ServiceAccount's pull secrets and an Ingress's certificates.
func referencesOf(object *unstructured.Unstructured) []Member {
	found := references(object.Object["spec"], object.GetNamespace())
	for _, secret := range nested.Maps(object.Object, "imagePullSecrets") {
		found = append(found, Member{secretKind, object.GetNamespace(), nested.Text(secret, "name")})
	}
	for _, tls := range nested.Maps(object.Object, "spec", "tls") {
		found = append(found, Member{secretKind, object.GetNamespace(), nested.Text(tls, "secretName")})
	}
	return found
}

// references returns the ConfigMaps and Secrets that the pod specs inside a value refer to.
func references(value any, namespace string) (found []Member) {
	var walk func(value any, field string, inPodSpec bool)
	walk = func(value any, field string, inPodSpec bool) {
		switch value := value.(type) {
		case []any:
			for _, item := range value {
				walk(item, field, inPodSpec)
			}
		case map[string]any:
			if kind, refers := referenceFields[field]; refers && inPodSpec {
				found = append(found, Member{kind, namespace, cmp.Or(nested.Text(value, "name"), nested.Text(value, "secretName"))})
			}
			for field, child := range value {
				walk(child, field, inPodSpec || value["containers"] != nil)
			}
		}
	}
	walk(value, "", false)
	return found
}
