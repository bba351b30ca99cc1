// Package livecluster implements prune.Cluster for a real cluster, with the settings of a task.
package livecluster

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"

	"kubeplay/internal/apply"
	"kubeplay/internal/apply/quirks"
	"kubeplay/internal/cluster"
	"kubeplay/internal/cluster/edit"
	"kubeplay/internal/prune"
	"kubeplay/internal/query"
	"kubeplay/internal/ready"
)

// Cluster reads and deletes the objects of a real cluster, with the task's settings. It implements prune.Cluster.
type Cluster struct {
	applier *apply.Applier
	// resources holds the cluster.Resource of each schema.GroupKind that was found.
	resources sync.Map
	// waitingSince is when the first wait for a deletion began.
	waitingSince time.Time
}

// New returns a Cluster that uses the applier's client, its options for deletes, and its waiter.
func New(applier *apply.Applier) *Cluster { return &Cluster{applier: applier} }

// IsPrunable reports whether objects of a resource can be members, which takes the verbs list and delete.
// A Project cannot be one, since OpenShift rejects a new label on it.
func IsPrunable(resource cluster.Resource) bool {
	return slices.Contains(resource.Verbs, "list") && slices.Contains(resource.Verbs, "delete") && resource.Group != quirks.ProjectGroup
}

// ForgetKinds makes the next request look its kind up again, since a write may have changed which versions are served.
func (c *Cluster) ForgetKinds() { c.resources.Clear() }

// resolve returns the resource that serves a kind, and caches it.
func (c *Cluster) resolve(ctx context.Context, kind schema.GroupKind) (cluster.Resource, error) {
	if known, isKnown := c.resources.Load(kind); isKnown {
		return known.(cluster.Resource), nil
	}
	resource, err := c.applier.Client.ResolveGroupKind(ctx, kind)
	if err == nil {
		c.resources.Store(kind, resource)
	}
	return resource, err
}

// resourceOf returns the resource of an object that List has returned.
func (c *Cluster) resourceOf(object *unstructured.Unstructured) cluster.Resource {
	known, _ := c.resources.Load(object.GroupVersionKind().GroupKind())
	resource, _ := known.(cluster.Resource)
	return resource
}

// List returns the objects that match, each with its kind set, or prune.ErrNotServed.
func (c *Cluster) List(ctx context.Context, q prune.Query) ([]*unstructured.Unstructured, error) {
	resource, err := c.resolve(ctx, q.Kind)
	var objects []*unstructured.Unstructured
	if err == nil {
		objects, err = c.list(ctx, query.Selection{
			Resource:     resource,
			Namespace:    q.Namespace,
			Name:         q.Name,
			Labels:       q.Labels,
			MetadataOnly: q.MetadataOnly,
		})
	}
	if cluster.IsUnknownKind(err) || apierrors.IsNotFound(err) {
		return nil, prune.ErrNotServed
	}
	for _, object := range objects {
		object.SetGroupVersionKind(resource.GroupVersion().WithKind(resource.Kind))
	}
	return objects, err
}

// list runs a selection. One by name alone is a GET, which needs no permission to list. That also finds an image tag that
// has no image yet, which OpenShift shows only in its ImageStream.
func (c *Cluster) list(ctx context.Context, s query.Selection) ([]*unstructured.Unstructured, error) {
	if s.Name == "" || s.Labels != "" {
		return query.List(ctx, c.applier.Client, s)
	}
	object, err := quirks.Get(ctx, c.applier.Client, quirks.Target{Resource: s.Resource, Namespace: s.Namespace, Name: s.Name})
	if err != nil || object == nil {
		return nil, err
	}
	return []*unstructured.Unstructured{object}, nil
}

// Kinds returns every kind that can be listed and deleted. It leaves out those of an aggregated API that is down.
// It also caches each kind's API resource in c.resources.
func (c *Cluster) Kinds(ctx context.Context) (kinds []prune.Kind, err error) {
	lists, err := c.applier.Client.Typed().Discovery().ServerPreferredResourcesWithContext(cluster.SkipBrokenAPIs(ctx))
	if _, partial := errors.AsType[*discovery.ErrGroupDiscoveryFailed](err); err != nil && !partial {
		return nil, err
	}
	for _, list := range lists {
		version, _ := schema.ParseGroupVersion(list.GroupVersion) // Discovery has parsed it already.
		for _, served := range list.APIResources {
			resource := cluster.Resource{
				GroupVersionResource: version.WithResource(served.Name),
				Kind:                 served.Kind,
				Namespaced:           served.Namespaced,
				Verbs:                served.Verbs,
			}
			kind := prune.Kind{GroupKind: version.WithKind(served.Kind).GroupKind(), Namespaced: served.Namespaced}
			isSubresource := strings.Contains(served.Name, "/")
			if IsPrunable(resource) && !isSubresource && !slices.Contains(kinds, kind) {
				c.resources.LoadOrStore(kind.GroupKind, resource)
				kinds = append(kinds, kind)
			}
		}
	}
	return kinds, nil
}

// User asks the server who the task acts as.
func (c *Cluster) User(ctx context.Context) (authenticationv1.UserInfo, error) {
	reviews := c.applier.Client.Typed().AuthenticationV1().SelfSubjectReviews()
	review, err := reviews.Create(ctx, &authenticationv1.SelfSubjectReview{}, metav1.CreateOptions{})
	if err != nil {
		return authenticationv1.UserInfo{}, err
	}
	return review.Status.UserInfo, nil
}

// Delete deletes a listed object under the preconditions, and reports false if it was gone already.
func (c *Cluster) Delete(ctx context.Context, object *unstructured.Unstructured, preconditions metav1.Preconditions) (bool, error) {
	options := c.applier.DeleteOptions()
	options.Preconditions = &preconditions
	// Some kinds, such as ReplicationController, would otherwise leave their pods behind.
	options.PropagationPolicy = cmp.Or(options.PropagationPolicy, new(metav1.DeletePropagationBackground))
	_, deleted, err := apply.DeleteByUID(ctx, c.applier.Client, c.resourceOf(object), object, options)
	if err != nil {
		return false, apply.Failure("prune", apply.Title(object), err, "")
	}
	return deleted, nil
}

// touchAnnotation is set and removed again by Touch.
const touchAnnotation = "kubeplay/touch"

// Touch gives the object a new resourceVersion, by setting an annotation and removing it again. An object that is gone is no
// error.
func (c *Cluster) Touch(ctx context.Context, object *unstructured.Unstructured) error {
	client := c.applier.Client
	resource, err := client.Resolve(ctx, object.GetAPIVersion(), object.GetKind())
	if err != nil {
		return err
	}
	objects := client.Objects(resource, object.GetNamespace())
	value := rand.Text()
	steps := []struct{ json, result string }{
		{json: strconv.Quote(value), result: value},
		{json: "null", result: ""},
	}
	for _, step := range steps {
		patch := fmt.Appendf(nil, `{"metadata": {"annotations": {%q: %s}}}`, touchAnnotation, step.json)
		annotate := edit.Of(client, resource, object)
		annotate.Done = func(_ context.Context, live *unstructured.Unstructured, lost bool) (bool, error) {
			return lost && live.GetAnnotations()[touchAnnotation] == step.result, nil
		}
		annotate.Send = func(ctx context.Context, _ *unstructured.Unstructured) (*unstructured.Unstructured, error) {
			return objects.Patch(ctx, object.GetName(), types.MergePatchType, patch, apply.PatchOptions(false))
		}
		if _, _, err := annotate.Run(ctx, object); err != nil && !apierrors.IsNotFound(err) {
			return apply.Failure("patch", apply.Title(object), err, "")
		}
	}
	return nil
}

// AwaitGone waits for the objects to disappear, and returns an error or nil for each. All its calls share the task's one
// timeout. It returns nil if the task does not wait.
func (c *Cluster) AwaitGone(ctx context.Context, objects []*unstructured.Unstructured) []error {
	if c.applier.Waiter == nil || c.applier.DryRun || len(objects) == 0 {
		return nil
	}
	if c.waitingSince.IsZero() {
		c.waitingSince = time.Now()
	}
	waiter := *c.applier.Waiter
	waiter.Goal = ready.Goal{Absent: true}
	waiter.Timeout -= time.Since(c.waitingSince)
	changes := make(apply.ChangeSet, len(objects))
	for i, object := range objects {
		changes[i] = c.Deletion(object)
	}
	changes.Await(ctx, waiter.All)
	failures := make([]error, len(changes))
	for i, change := range changes {
		failures[i] = change.Err
	}
	return failures
}

// Deletion returns the change for a pruned object.
func (c *Cluster) Deletion(object *unstructured.Unstructured) *apply.Change {
	return apply.Deletion(c.resourceOf(object), object)
}
