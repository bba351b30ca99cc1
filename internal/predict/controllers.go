package predict

import (
	"bytes"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/uuid"

	"kubeplay/internal/base/nested"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/cluster"
)

// This file holds what the cluster would do by itself after a change.

// predictedVersion is the resourceVersion of a new object. A dry run gives it none.
const predictedVersion = "1"

// setServerFields gives a new object the fields that the server would, unless it has them from a dry run.
func setServerFields(object *unstructured.Unstructured) {
	if object.GetUID() == "" {
		object.SetUID(uuid.NewUUID())
		object.SetCreationTimestamp(metav1.Now())
	}
}

// isNamespace reports whether a resource is Namespace, or one of OpenShift's views of it.
func isNamespace(resource schema.GroupResource) bool {
	return resource == namespaces || resource == projects || resource == projectRequests
}

// createdNamespace predicts a Namespace, its OpenShift Project, and the ServiceAccount and ConfigMap that every namespace gets.
func (o *Overlay) createdNamespace(resource schema.GroupResource, object *unstructured.Unstructured) {
	if resource == projectRequests {
		object = &unstructured.Unstructured{Object: map[string]any{"metadata": object.Object["metadata"]}}
	}
	object.Object["status"] = map[string]any{"phase": "Active"}
	object.SetGroupVersionKind(schema.GroupVersionKind{Version: "v1", Kind: "Namespace"})
	o.record(namespaces, created, object)
	object.SetGroupVersionKind(schema.GroupVersionKind{Group: projects.Group, Version: "v1", Kind: "Project"})
	o.record(projects, created, object)

	account := &unstructured.Unstructured{}
	account.SetGroupVersionKind(schema.GroupVersionKind{Version: "v1", Kind: "ServiceAccount"})
	account.SetNamespace(object.GetName())
	account.SetName("default")
	o.Created(serviceAccounts, account)

	if certificates := o.rootCA(); certificates != "" {
		o.Created(configMaps, FromTyped(&corev1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{Namespace: object.GetName(), Name: rootCAName},
			Data:       map[string]string{corev1.ServiceAccountRootCAKey: certificates},
		}))
	}
}

// rootCAName is the name of the ConfigMap with the cluster's CA certificates.
const rootCAName = "kube-root-ca.crt"

func (o *Overlay) readRootCA() string {
	objects := o.client.Objects(cluster.Resource{GroupVersionResource: configMaps.WithVersion("v1"), Namespaced: true}, standInNamespace)
	published, err := objects.Get(live(o.task), rootCAName, metav1.GetOptions{})
	if err != nil {
		return ""
	}
	return nested.Text(published.Object, "data", corev1.ServiceAccountRootCAKey)
}

// issueToken fills in a new Secret that asks for a ServiceAccount's token, so that later tasks find its keys.
func (o *Overlay) issueToken(secret *unstructured.Unstructured) {
	isRequest := nested.Text(secret.Object, "type") == string(corev1.SecretTypeServiceAccountToken)
	if !isRequest || nested.Text(secret.Object, "data", corev1.ServiceAccountTokenKey) != "" {
		return
	}
	secret.Object["stringData"] = map[string]any{
		corev1.ServiceAccountTokenKey:     "not-issued-in-check-mode",
		corev1.ServiceAccountRootCAKey:    o.rootCA(),
		corev1.ServiceAccountNamespaceKey: secret.GetNamespace(),
	}
	notice.Unknown(o.task, "The token in the Secret %s/%s is only issued in a real run, so later tasks see a placeholder.",
		secret.GetNamespace(), secret.GetName())
}

// deleteDependents predicts that the predicted objects that a deleted one owned are deleted too, and so on with theirs.
func (o *Overlay) deleteDependents(owner *unstructured.Unstructured) {
	uid := []byte(owner.GetUID())
	if len(uid) == 0 {
		return
	}
	for k, p := range o.state.where(func(key) bool { return true }) {
		if !bytes.Contains(p.object, uid) || o.state.isDeleted(k) {
			continue
		}
		if dependent := p.decode(); o.state.lostOwners(dependent) {
			o.Deleted(k.resource, dependent)
		}
	}
}

// podOwners holds the resources that own pods only through another one, and that other one.
var podOwners = map[schema.GroupResource]schema.GroupVersionResource{
	{Group: "apps", Resource: "deployments"}: {Group: "apps", Version: "v1", Resource: "replicasets"},
	{Group: "batch", Resource: "cronjobs"}:   {Group: "batch", Version: "v1", Resource: "jobs"},
}

// deleteOwned predicts that the ReplicaSets of a Deployment or the Jobs of a CronJob are deleted, which then hides their pods.
func (o *Overlay) deleteOwned(resource schema.GroupResource, owner *unstructured.Unstructured) {
	owned, found := podOwners[resource]
	if !found || owner.GetUID() == "" {
		return
	}
	objects := o.client.Objects(cluster.Resource{GroupVersionResource: owned, Namespaced: true}, owner.GetNamespace())
	list, err := objects.List(o.task, metav1.ListOptions{})
	if err != nil {
		return // The delete itself needs no permission to list them.
	}
	for i := range list.Items {
		if metav1.IsControlledBy(&list.Items[i], owner) {
			o.record(owned.GroupResource(), deleted, &list.Items[i])
		}
	}
}

// established returns a CRD with the status that it has once its kind is served.
func established(crd *unstructured.Unstructured) *unstructured.Unstructured {
	crd = crd.DeepCopy()
	if len(nested.Maps(crd.Object, "status", "conditions")) > 0 {
		return crd
	}
	conditions := []any{
		map[string]any{"type": "NamesAccepted", "status": "True", "reason": "NoConflicts"},
		map[string]any{"type": "Established", "status": "True", "reason": "InitialNamesAccepted"},
	}
	// These fail only if status is no mapping, and the server would have rejected that.
	_ = unstructured.SetNestedField(crd.Object, conditions, "status", "conditions")
	_ = unstructured.SetNestedField(crd.Object, nested.Value(crd.Object, "spec", "names"), "status", "acceptedNames")
	return crd
}

var (
	// workloads are the built-in resources that run pods.
	workloads = []string{
		"pods", "replicationcontrollers", "deployments.apps", "replicasets.apps", "statefulsets.apps", "daemonsets.apps",
		"jobs.batch", "cronjobs.batch",
	}
	// derived are the built-in resources that controllers create or update for a workload or a Service.
	derived = []string{
		"pods", "replicasets.apps", "controllerrevisions.apps", "jobs.batch", "endpoints", "endpointslices.discovery.k8s.io",
		"persistentvolumeclaims", "persistentvolumes", "events", "events.events.k8s.io",
	}
)

// MayAffect reports whether a predicted change may lead a controller to create, change or delete objects of a resource.
// An empty namespace stands for all of them.
//
// An operator may do anything for a custom resource, and any workload may be an operator that installs CRDs and looks after
// custom resources. Otherwise a workload or a Service only leads to pods and the like, in its own namespace.
func (o *Overlay) MayAffect(resource schema.GroupResource, namespace string) bool {
	if !o.isActive() {
		return false
	}
	isOperated := resource == crds || !cluster.IsBuiltIn(resource.Group)
	isDerived := slices.Contains(derived, resource.String())
	causes := o.state.where(func(k key) bool {
		isWorkload := slices.Contains(workloads, k.resource.String())
		sharesNamespace := namespace == "" || k.namespace == namespace
		isCustom := !cluster.IsBuiltIn(k.resource.Group) && k.resource != projects
		return isCustom || isWorkload && isOperated || (isWorkload || k.resource == services) && isDerived && sharesNamespace
	})
	return len(causes) > 0
}

// Changes reports whether an earlier task would have created, changed or deleted the object.
func (o *Overlay) Changes(resource schema.GroupResource, namespace, name string) bool {
	if !o.isActive() {
		return false
	}
	k := key{resource: resource, namespace: namespace, name: name}
	_, predicted := o.state.get(k)
	return predicted || o.state.hidesLive(k)
}

// Creates reports whether the object exists only as a prediction, or its namespace or its kind does. name may be empty.
// The server then has nothing to say about it.
func (o *Overlay) Creates(resource schema.GroupResource, namespace, name string) bool {
	k := key{resource: resource, namespace: namespace, name: name}
	return o.isActive() && (o.state.isNew(k) || o.state.isNew(k.namespaceKey()) || o.state.isNew(k.crdKey()))
}
