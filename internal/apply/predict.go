package apply

import (
	"encoding/json"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kubeplay/internal/cluster"
)

func heedsDryRun(resource cluster.Resource) bool {
	return cluster.SupportsDryRun(schema.GroupKind{Group: resource.Group, Kind: resource.Kind})
}

// predictUpdate stands in for a dry run that the server would carry out. It knows no defaults, and misses the
// fields that a replace or an apply would remove.
func (a *Applier) predictUpdate(it *Item) (*unstructured.Unstructured, error) {
	if a.Strategy == JSONPatch {
		return replay(it.Live, a.Operations)
	}
	live, err := json.Marshal(it.Live.Object)
	if err != nil {
		return nil, err
	}
	wanted, err := json.Marshal(it.Definition.Object)
	if err != nil {
		return nil, err
	}
	merged, err := jsonpatch.MergePatch(live, wanted)
	if err != nil {
		return nil, err
	}
	after := &unstructured.Unstructured{}
	return after, after.UnmarshalJSON(merged)
}
