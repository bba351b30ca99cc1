package helm

import (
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
)

func hasDuplicateKeys(info *resource.Info) bool {
	object := objectOf(info)
	return object != nil && apply.HasDuplicateKeys(object)
}

// updateWithDuplicates is the SDK's client-side Update, in the same order, for a release in which a list has two items
// with one merge key. The SDK's patch would delete both env entries of a name where the chart dropped one.
func (c *kubeClient) updateWithDuplicates(originals, targets kube.ResourceList, options ...kube.ClientUpdateOption) (*kube.Result, error) {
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
		var own kube.ResourceList
		original := originals.Get(target)
		if original != nil {
			own.Append(original)
		}
		if original != nil && (hasDuplicateKeys(original) || hasDuplicateKeys(target)) {
			err := retry.RetryOnConflict(retry.DefaultBackoff, func() error { return patchWithDuplicates(original, target) })
			if !apierrors.IsNotFound(err) { // The SDK creates an object that is missing.
				total.Updated.Append(target)
				failures = append(failures, err)
				continue
			}
		}
		update(own, kube.ResourceList{target})
	}
	if errors.Join(failures...) == nil {
		update(originals.Difference(targets), nil)
	}
	return total, errors.Join(failures...)
}

func patchWithDuplicates(original, target *resource.Info) error {
	found, err := helperFor(target).Get(target.Namespace, target.Name)
	if err != nil {
		return err
	}
	live := as[Object](found)
	patch, err := apply.MergeWithDuplicates(objectOf(original), objectOf(target), live)
	if err != nil {
		return fmt.Errorf("failed to create patch: %w", err)
	}
	if len(patch) == 0 {
		return target.Refresh(live, true)
	}
	body := &unstructured.Unstructured{Object: patch}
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
