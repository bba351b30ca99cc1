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
	concurrency    = 16
	maxErrorsShown = 10
)

// kubeClient is the SDK's client, with Helm 3's writes and waits.
type kubeClient struct {
	*kube.Client
	method

	task    context.Context
	cluster *cluster.Client
	strict  bool
	// interrupted, if set, is called when a wait ends because the task did.
	interrupted func()

	createdNamespace string
	// generated holds what was created under a generated name, so that a hook's delete policy can find it.
	generated     map[string]*resource.Info
	deleteFailure error
}

// Create ignores the SDK's options, which apply delete hooks on the server whatever the release's method.
func (c *kubeClient) Create(resources kube.ResourceList, _ ...kube.ClientCreateOption) (*kube.Result, error) {
	for _, info := range resources {
		if info.Name == "" {
			c.generated[identity(objectOf(info))] = info
		}
	}
	if err := each(resources, c.createOne); err != nil {
		return nil, err
	}
	return &kube.Result{Created: resources}, nil
}

func (c *kubeClient) createOne(info *resource.Info) (err error) {
	if err := checkQuirks(info); err != nil {
		return err
	}
	one := kube.ResourceList{info}
	switch {
	case c.serverSide && info.Name != "" && !quirksOf(info).Proxy:
		_, err = c.Client.Create(one, kube.ClientCreateOptionServerSideApply(true, c.forceConflicts))
		return withRemedy(err)
	case info.Mapping.GroupVersionKind.Kind == "Namespace" && info.Name == c.createdNamespace:
		// The chart holds the namespace that was just created for it.
		_, err = c.Client.Update(one, one, kube.ClientUpdateOptionServerSideApply(false, false))
		return err
	}
	return create(info)
}

// create is the SDK's, without the lock that would make every task of the engine wait for one slow answer.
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

func (c *kubeClient) Update(originals, targets kube.ResourceList, options ...kube.ClientUpdateOption) (*kube.Result, error) {
	if !c.serverSide {
		options = append(options, kube.ClientUpdateOptionFieldValidationDirective(kube.FieldValidationDirectiveWarn))
		// The SDK takes an adopted object's target for its original, so that only a three-way merge writes a custom resource.
		if adopts(originals, targets) {
			options = append(options, kube.ClientUpdateOptionThreeWayMergeForUnstructured(true))
		}
	}
	if err := checkQuirks(targets...); err != nil {
		return &kube.Result{}, err
	}
	update := c.Client.Update
	if slices.ContainsFunc(targets, func(target *resource.Info) bool { return c.patcherFor(originals.Get(target), target) != nil }) {
		update = c.updateEach
	}
	result, err := update(originals, targets, options...)
	if several, ok := err.(interface{ Unwrap() []error }); ok {
		err = joined(several.Unwrap())
	}
	return result, withRemedy(err)
}

func adopts(originals, targets kube.ResourceList) bool {
	isTarget := map[runtime.Object]bool{}
	for _, target := range targets {
		isTarget[target.Object] = true
	}
	return slices.ContainsFunc(originals, func(original *resource.Info) bool { return isTarget[original.Object] })
}

func (c *kubeClient) Delete(resources kube.ResourceList, policy metav1.DeletionPropagation) (*kube.Result, []error) {
	resources = c.named(resources)
	err := each(resources, func(info *resource.Info) error {
		_, failures := c.Client.Delete(kube.ResourceList{info}, policy)
		return errors.Join(failures...)
	})
	c.deleteFailure = err
	if err != nil {
		return nil, []error{err}
	}
	return &kube.Result{Deleted: resources}, nil
}

// named replaces each object that has only a generateName by the one created from it, or else leaves it out.
func (c *kubeClient) named(resources kube.ResourceList) (named kube.ResourceList) {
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

// each does the work for one kind after another, as Helm does, and for a few objects at a time.
func each(resources kube.ResourceList, work func(*resource.Info) error) error {
	failures := make([]error, len(resources))
	for start, end := 0, 0; start < len(resources); start = end {
		for end < len(resources) && resources[end].Mapping.GroupVersionKind.Kind == resources[start].Mapping.GroupVersionKind.Kind {
			end++
		}
		parallel.Each(end-start, concurrency, func(i int) { failures[start+i] = work(resources[start+i]) })
	}
	return joined(failures)
}

// joined keeps a message short enough to be read, and to be stored in the revision that failed.
func joined(failures []error) error {
	failures = slices.DeleteFunc(slices.Clone(failures), func(err error) bool { return err == nil })
	if more := len(failures) - maxErrorsShown; more > 0 {
		failures = append(failures[:maxErrorsShown], fmt.Errorf("and %d more errors", more))
	}
	return errors.Join(failures...)
}

func withRemedy(err error) error {
	if !apierrors.HasStatusCause(err, metav1.CauseTypeFieldManagerConflict) {
		return err
	}
	return fmt.Errorf("%w\nSet force_conflicts: true to take these fields over, or server_side: false to write as Helm 3 does", err)
}

func helperFor(info *resource.Info) *resource.Helper {
	return resource.NewHelper(info.Client, info.Mapping).WithFieldManager(kube.ManagedFieldsManager)
}

// objectOf returns what Build made, or the server's last answer for it.
func objectOf(info *resource.Info) Object { return as[Object](info.Object) }
