package helm

import (
	"encoding/json"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/cli-runtime/pkg/resource"

	"kubeplay/internal/apply"
)

// estimate records a write that could not be dry-run. An existing object counts as changed if the two revisions differ in it,
// since only the server can compare a manifest with a live object.
func (d *dryRun) estimate(original, target *resource.Info, desired Object, live liveRead) error {
	if live.object == nil && (live.err == nil || original == nil) {
		d.record(target, Change{After: desired})
		return nil
	}
	d.mu.Lock()
	d.estimated = append(d.estimated, apply.Title(desired))
	d.mu.Unlock()

	isAdopted := original == nil || live.object != nil && ownerOf(live.object) != ownerOf(desired)
	previous := &unstructured.Unstructured{Object: map[string]any{}}
	if !isAdopted {
		previous = objectOf(original).DeepCopy()
		setOwner(previous, ownerOf(desired))
		if sameState(previous, desired) {
			return nil
		}
		d.session.getter.journal.record(Change{Before: previous, After: desired})
	}
	if live.object == nil {
		return nil
	}
	after, err := withEdits(live.object, previous, desired)
	if err != nil {
		return err
	}
	change := Change{Before: live.object, After: after}
	if isAdopted {
		d.record(target, change)
	} else {
		d.predict(target.Mapping.Resource.GroupResource(), change)
	}
	return nil
}

// withEdits returns a copy of live with the edits that lead from previous to desired.
func withEdits(live, previous, desired Object) (Object, error) {
	patch, err := mergePatchBetween(previous, desired)
	if err != nil {
		return nil, err
	}
	text, err := json.Marshal(live.Object)
	if err != nil {
		return nil, err
	}
	text, err = jsonpatch.MergePatch(text, patch)
	if err != nil {
		return nil, err
	}
	edited := &unstructured.Unstructured{}
	return edited, edited.UnmarshalJSON(text)
}

// mergePatchBetween returns the JSON merge patch that leads from one definition to another.
func mergePatchBetween(previous, desired Object) ([]byte, error) {
	from, err := json.Marshal(previous.Object)
	if err != nil {
		return nil, err
	}
	to, err := json.Marshal(desired.Object)
	if err != nil {
		return nil, err
	}
	return jsonpatch.CreateMergePatch(from, to)
}
