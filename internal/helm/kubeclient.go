package helm

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"helm.sh/helm/v4/pkg/kube"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/cli-runtime/pkg/resource"
	"k8s.io/client-go/util/retry"

	"kubeplay/internal/base/parallel"
	"kubeplay/internal/cluster"
)

const (
	// concurrency bounds a release's requests. The SDK would send one for each object of a kind at once.
	concurrency = 16
	// maxErrorsShown is how many errors joinErrors keeps.
	maxErrorsShown = 10
)

// kubeClient wraps the SDK's client, so that it writes and waits as Helm 3 does.
type kubeClient struct {
	*kube.Client
	applyMethod

	task    context.Context
	cluster *cluster.Client
	// strict makes a wait fail at an image pull failure or a crash loop.
	strict bool
	// interrupted, if set, is called when a wait ends because the task did.
	interrupted func()

	// createdNamespace is the namespace that create_namespace has just created, if any.
	createdNamespace string
	// generated holds what was created under a generated name, so that a hook's delete policy can find it.
	generated map[string]*resource.Info
	// deleteFailure is the error of the last Delete, which the SDK only logs.
	deleteFailure error
}

// Create creates the resources by the release's apply method. It ignores the SDK's options, which ask for
// server-side apply of delete hooks whatever that method is. It remembers objects with a generated name, for Delete.
func (c *kubeClient) Create(resources kube.ResourceList, _ ...kube.ClientCreateOption) (*kube.Result, error) {
	for _, info := range resources {
		if info.Name == "" {
			c.generated[identity(objectOf(info))] = info
		}
	}
	if err := forEachByKind(resources, c.createOne); err != nil {
		return nil, err
	}
	return &kube.Result{Created: resources}, nil
}

// createOne creates one object. It uses server-side apply if the release does and the object allows it, which one
// with a generated name does not.
func (c *kubeClient) createOne(info *resource.Info) (err error) {
	if err := checkQuirks(info); err != nil {
		return err
	}
	one := kube.ResourceList{info}
	switch {
	case c.serverSide && info.Name != "" && !quirksOf(info).Proxy:
		_, err = c.Client.Create(one, kube.ClientCreateOptionServerSideApply(true, c.forceConflicts))
		return withConflictHint(err)
	case c.isCreatedNamespace(info):
		_, err = c.Client.Update(one, one, kube.ClientUpdateOptionServerSideApply(false, false))
		return err
	}
	return create(info)
}

// isCreatedNamespace reports whether one of the chart's objects is the namespace that was just created for it.
func (c *kubeClient) isCreatedNamespace(info *resource.Info) bool {
	return info.Mapping.GroupVersionKind.Kind == "Namespace" && info.Name == c.createdNamespace
}

// create posts an object, and leaves the server's response in info. The SDK's version holds a global lock, with which
// every task of the engine would wait for one slow response.
func create(info *resource.Info) error {
	// A ResourceQuota's bookkeeping can conflict with a create (kubernetes/kubernetes#67761).
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		created, err := helperFor(info).Create(info.Namespace, true, info.Object)
		if err != nil {
			return err
		}
		return info.Refresh(created, true)
	})
}

// Update brings the cluster from the originals to the targets. With client-side apply, an unknown field is only
// a warning, as in Helm 3. It first rejects a target of which the server would silently ignore a part.
func (c *kubeClient) Update(originals, targets kube.ResourceList, options ...kube.ClientUpdateOption) (*kube.Result, error) {
	if !c.serverSide {
		options = append(options, kube.ClientUpdateOptionFieldValidationDirective(kube.FieldValidationDirectiveWarn))
		// The SDK uses an adopted object as its own original, so a two-way patch of a custom resource would be empty.
		if adopts(originals, targets) {
			options = append(options, kube.ClientUpdateOptionThreeWayMergeForUnstructured(true))
		}
	}
	if err := checkQuirks(targets...); err != nil {
		return &kube.Result{}, err
	}
	update := c.Client.Update
	needsPatcher := func(target *resource.Info) bool { return c.patcherFor(originals.Get(target), target) != nil }
	if slices.ContainsFunc(targets, needsPatcher) {
		update = c.updateEach
	}
	result, err := update(originals, targets, options...)
	if several, ok := err.(interface{ Unwrap() []error }); ok {
		err = joinErrors(several.Unwrap())
	}
	return result, withConflictHint(err)
}

// adopts reports whether the SDK is taking over an existing object, which it then passes in both lists.
func adopts(originals, targets kube.ResourceList) bool {
	isTarget := map[runtime.Object]bool{}
	for _, target := range targets {
		isTarget[target.Object] = true
	}
	return slices.ContainsFunc(originals, func(original *resource.Info) bool { return isTarget[original.Object] })
}

// Delete deletes the resources kind by kind, a limited number at once, including those created under a generated name.
// It keeps the error in deleteFailure, since the SDK only logs it.
func (c *kubeClient) Delete(resources kube.ResourceList, policy metav1.DeletionPropagation) (*kube.Result, []error) {
	resources = c.resolveGeneratedNames(resources)
	err := forEachByKind(resources, func(info *resource.Info) error {
		_, failures := c.Client.Delete(kube.ResourceList{info}, policy)
		return errors.Join(failures...)
	})
	c.deleteFailure = err
	if err != nil {
		return nil, []error{err}
	}
	return &kube.Result{Deleted: resources}, nil
}

// resolveGeneratedNames replaces each object that has only a generateName by the one created from it.
// It leaves the object out if none was created.
func (c *kubeClient) resolveGeneratedNames(resources kube.ResourceList) (named kube.ResourceList) {
	for _, info := range resources {
		if info.Name == "" {
			info = c.generated[identity(objectOf(info))]
		}
		if info != nil && info.Name != "" {
			named.Append(info)
		}
	}
	return named
}

// forEachByKind calls work for every resource, and joins the errors. Like Helm, it finishes each run of one kind before
// it starts the next. Within a run, the calls are concurrent.
func forEachByKind(resources kube.ResourceList, work func(*resource.Info) error) error {
	kindAt := func(i int) string { return resources[i].Mapping.GroupVersionKind.Kind }
	failures := make([]error, len(resources))
	start := 0
	for start < len(resources) {
		end := start + 1
		for end < len(resources) && kindAt(end) == kindAt(start) {
			end++
		}
		parallel.Each(end-start, concurrency, func(i int) { failures[start+i] = work(resources[start+i]) })
		start = end
	}
	return joinErrors(failures)
}

// joinErrors is errors.Join for at most maxErrorsShown errors, followed by a count of the rest.
// The message must be short enough to read, and to store in the revision that failed.
func joinErrors(failures []error) error {
	failures = slices.DeleteFunc(slices.Clone(failures), func(err error) bool { return err == nil })
	if more := len(failures) - maxErrorsShown; more > 0 {
		failures = append(failures[:maxErrorsShown], fmt.Errorf("and %d more errors", more))
	}
	return errors.Join(failures...)
}

// withConflictHint adds the remedies to a server-side apply conflict, and returns any other error as it is.
func withConflictHint(err error) error {
	if !apierrors.HasStatusCause(err, metav1.CauseTypeFieldManagerConflict) {
		return err
	}
	return fmt.Errorf("%w\nSet force_conflicts: true to take these fields over, or server_side: false to write as Helm 3 does", err)
}

// helperFor returns a REST client for the object's kind, with Helm's field manager.
func helperFor(info *resource.Info) *resource.Helper {
	return resource.NewHelper(info.Client, info.Mapping).WithFieldManager(kube.ManagedFieldsManager)
}

// objectOf returns the object in info: the one from the manifest, or after a write the server's response.
func objectOf(info *resource.Info) Object { return as[Object](info.Object) }
