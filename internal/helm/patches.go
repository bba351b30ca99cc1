package helm

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	"helm.sh/helm/v4/pkg/kube"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/cli-runtime/pkg/resource"
	"k8s.io/client-go/util/retry"

	"kubeplay/internal/apply"
	"kubeplay/internal/apply/quirks"
)

// patcher returns the JSON merge patch that brings a live object from one revision's definition to the next one's.
type patcher func(previous, desired, live Object) (map[string]any, error)

// patcherFor returns the patcher for an object that the SDK would write wrongly, and nil for any other.
// original is nil for an object that is new to the release.
//
// The SDK's patch deletes both env entries of a name when the chart drops one of them. In a binding of
// authorization.openshift.io it leaves the old subjects, and its server-side apply cannot create such a binding.
func (c *kubeClient) patcherFor(original, target *resource.Info) patcher {
	kind := quirksOf(target)
	switch {
	case c.replace:
		return nil
	case kind.CompletesPatches() || kind.Proxy && c.serverSide:
		return apply.MergePatchThreeWay
	case !c.serverSide && original != nil && (hasDuplicateKeys(original) || hasDuplicateKeys(target)):
		return apply.MergeWithDuplicates
	}
	return nil
}

func hasDuplicateKeys(info *resource.Info) bool {
	object := objectOf(info)
	return object != nil && apply.HasDuplicateKeys(object)
}

func quirksOf(info *resource.Info) quirks.Kind {
	object := objectOf(info)
	if object == nil {
		return quirks.Kind{}
	}
	return quirks.Of(object)
}

// checkQuirks returns an error for the first object of which the server would silently ignore a part.
func checkQuirks(targets ...*resource.Info) error {
	for _, target := range targets {
		if err := quirksOf(target).Check(objectOf(target)); err != nil {
			return fmt.Errorf("%s: %w", apply.Title(objectOf(target)), err)
		}
	}
	return nil
}

// updateEach replaces the SDK's Update for a release in which some objects need a patcher. Like the SDK, it writes the
// targets in order, and deletes the objects that the release has dropped only if every write succeeded.
func (c *kubeClient) updateEach(originals, targets kube.ResourceList, options ...kube.ClientUpdateOption) (*kube.Result, error) {
	total := &kube.Result{}
	var failures []error
	update := func(originals, targets kube.ResourceList) {
		result, err := c.Client.Update(originals, targets, options...)
		total.Created = append(total.Created, result.Created...)
		total.Updated = append(total.Updated, result.Updated...)
		total.Deleted = append(total.Deleted, result.Deleted...)
		failures = append(failures, err)
	}
	for _, target := range targets {
		original := originals.Get(target)
		makePatch := c.patcherFor(original, target)
		if makePatch == nil {
			update(originals.Intersect(kube.ResourceList{target}), kube.ResourceList{target})
			continue
		}
		err := retry.RetryOnConflict(retry.DefaultBackoff, func() error { return sendPatch(cmp.Or(original, target), target, makePatch) })
		if apierrors.IsNotFound(err) {
			total.Created.Append(target)
			err = c.createOne(target)
		} else {
			total.Updated.Append(target)
		}
		failures = append(failures, err)
	}
	if errors.Join(failures...) == nil {
		update(originals.Difference(targets), nil)
	}
	return total, errors.Join(failures...)
}

// sendPatch reads the live object, and sends makePatch's result with a resourceVersion precondition.
// It leaves the resulting object in target.
func sendPatch(original, target *resource.Info, makePatch patcher) error {
	found, err := helperFor(target).Get(target.Namespace, target.Name)
	if err != nil {
		return err
	}
	live := as[Object](found)
	fields, err := makePatch(objectOf(original), objectOf(target), live)
	if err != nil {
		return fmt.Errorf("failed to create patch: %w", err)
	}
	if len(fields) == 0 {
		return target.Refresh(live, true)
	}
	body := &unstructured.Unstructured{Object: fields}
	body.SetResourceVersion(live.GetResourceVersion())
	data, err := json.Marshal(body.Object)
	if err != nil {
		return err
	}
	patched, err := helperFor(target).Patch(target.Namespace, target.Name, types.MergePatchType, data, nil)
	if err != nil {
		return fmt.Errorf("cannot patch %q with kind %s: %w", target.Name, target.Mapping.GroupVersionKind.Kind, err)
	}
	return target.Refresh(patched, true)
}
