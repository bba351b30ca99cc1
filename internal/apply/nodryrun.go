package apply

import (
	"encoding/json"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kubeplay/internal/cluster"
)

// supportsDryRun reports whether a dry run of the resource is sure to change nothing. OpenShift ignores dryRun for some
// kinds.
func supportsDryRun(resource cluster.Resource) bool {
	return cluster.SupportsDryRun(schema.GroupKind{Group: resource.Group, Kind: resource.Kind})
}

// predictUpdate computes the result of an update locally, for a kind that has no dry run. It knows no defaults, and misses
// the fields that a replace or an apply would remove.
func (a *Applier) predictUpdate(it *Item) (*unstructured.Unstructured, error) {
	if a.Strategy == JSONPatch {
		return applyOperations(it.Live, a.Operations)
	}
	live, err := json.Marshal(it.Live.Object)
	if err != nil {
		return nil, err
	}
	desired, err := json.Marshal(it.Definition.Object)
	if err != nil {
		return nil, err
	}
	merged, err := jsonpatch.MergePatch(live, desired)
	if err != nil {
		return nil, err
	}
	after := &unstructured.Unstructured{}
	return after, after.UnmarshalJSON(merged)
}
