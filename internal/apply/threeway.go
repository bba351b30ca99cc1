package apply

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"reflect"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"kubeplay/internal/apply/quirks"
	"kubeplay/internal/base/notice"
)

const lastAppliedKey = corev1.LastAppliedConfigAnnotation

// appliedKey returns the key of the annotation that records the last applied definition. Where a client-side apply stands in
// for a server-side one, each field manager has its own, so that none removes another's fields.
func (a *Applier) appliedKey() string {
	if a.Strategy != ServerSide {
		return lastAppliedKey
	}
	return fmt.Sprintf("kubeplay/last-applied-%.4x", sha256.Sum256([]byte(a.Manager)))
}

// clientSideApply sets the fields of the definition, and removes those that only the last applied definition had.
func (a *Applier) clientSideApply(ctx context.Context, it *Item, opts writeOptions) (*unstructured.Unstructured, error) {
	previous, err := lastApplied(it.Live, a.appliedKey())
	if err != nil {
		notice.Warn(ctx, "%s has a last-applied annotation that is not a JSON object, so no field was removed.", it.Title())
	}
	annotated, err := a.withLastApplied(it.Definition, it.Live)
	if err != nil {
		return nil, err
	}
	previous = foldStringData(previous)
	desired := foldStringData(a.withLiveFields(annotated, it.Live).Object)

	var patch map[string]any
	patchType := types.MergePatchType
	switch rules, builtIn := mergeRulesFor(it.Definition); {
	case !builtIn:
		patch, err = threeWayPatch(previous, desired, it.Live.Object, nil)
	case hasDuplicateKeys(rules, previous, desired, it.Live.Object):
		patch, err = mergeWithDuplicates(previous, desired, it.Live.Object, rules)
		opts.precondition = true
	default:
		patch, err = threeWayPatch(previous, desired, it.Live.Object, rules)
		patchType = types.StrategicMergePatchType
	}
	if err != nil {
		return nil, err
	}
	return a.patch(ctx, it, patchType, patch, opts)
}

// MergePatchThreeWay returns the JSON merge patch that brings a live object from its previous definition to the desired one.
// It allows for the kind's quirks.
func MergePatchThreeWay(previous, desired, live *unstructured.Unstructured) (map[string]any, error) {
	patch, err := threeWayPatch(previous.Object, desired.Object, live.Object, nil)
	if err == nil {
		quirks.Of(desired).CompletePatch(patch, desired, live)
	}
	return patch, err
}

// threeWayPatch returns the patch that sets the fields of desired on live, and removes those that only previous has. It is a
// strategic merge patch, or a JSON merge patch if rules is nil.
func threeWayPatch(previous, desired, live map[string]any, rules strategicpatch.LookupPatchMeta) (patch map[string]any, err error) {
	// The library panics on a malformed definition.
	defer func() {
		if recover() != nil {
			err = errMalformed
		}
	}()
	var documents [3][]byte
	for i, object := range []map[string]any{previous, desired, live} {
		documents[i], err = json.Marshal(object)
		if err != nil {
			return nil, err
		}
	}
	var data []byte
	if rules == nil {
		data, err = jsonmergepatch.CreateThreeWayJSONMergePatch(documents[0], documents[1], documents[2])
	} else {
		data, err = strategicpatch.CreateThreeWayMergePatch(documents[0], documents[1], documents[2], rules, true)
	}
	if err != nil {
		return nil, fmt.Errorf("the definition cannot be merged with the live object: %w", err)
	}
	return patch, utiljson.Unmarshal(data, &patch)
}

// lastApplied returns the definition in the live object's annotation of this key. The result is empty if the annotation is
// missing or invalid.
func lastApplied(live *unstructured.Unstructured, key string) (map[string]any, error) {
	var previous map[string]any
	text := live.GetAnnotations()[key]
	if text == "" {
		return map[string]any{}, nil
	}
	if err := utiljson.Unmarshal([]byte(text), &previous); err != nil || previous == nil {
		return map[string]any{}, err
	}
	// These name the object, and the absence of one must never read as its removal.
	for _, field := range []string{"namespace", "resourceVersion", "uid", "creationTimestamp"} {
		unstructured.RemoveNestedField(previous, "metadata", field)
	}
	return previous, nil
}

// withLastApplied returns a copy of desired that carries the user's definition in the annotation.
// If the live annotation holds the same definition in another tool's formatting, its text is kept.
func (a *Applier) withLastApplied(desired, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	annotated := desired.DeepCopy()
	definition := desired.DeepCopy()
	a.hooks.EditLastApplied(definition)
	key := a.appliedKey()
	if quirks.Of(desired).FixedAnnotations {
		return annotated, nil
	}
	unstructured.RemoveNestedField(definition.Object, "metadata", "annotations", key)
	data, err := json.Marshal(definition.Object)
	if err != nil {
		return nil, err
	}
	text := string(data)
	if live != nil {
		if existing := live.GetAnnotations()[key]; sameDefinition(existing, text) {
			text = existing
		}
	}
	setMetadata(annotated, "annotations", key, text)
	return annotated, nil
}

// sameDefinition reports whether two last-applied annotations hold the same definition. It ignores the namespace and an
// empty map of annotations, which only some tools record.
func sameDefinition(a, b string) bool {
	var definitions [2]map[string]any
	for i, text := range []string{a, b} {
		if json.Unmarshal([]byte(text), &definitions[i]) != nil {
			return false
		}
		metadata, _ := definitions[i]["metadata"].(map[string]any)
		delete(metadata, "namespace")
		if annotations, _ := metadata["annotations"].(map[string]any); len(annotations) == 0 {
			delete(metadata, "annotations")
		}
	}
	return reflect.DeepEqual(definitions[0], definitions[1])
}

// foldStringData returns a Secret with its stringData encoded into data, as the server stores it. An apply then removes from
// data a key that was dropped from stringData. Any other object, and a malformed Secret, is returned as it is.
func foldStringData(object map[string]any) map[string]any {
	texts, isMapping := object["stringData"].(map[string]any)
	_, dataIsMapping := object["data"].(map[string]any)
	isSecret := object["kind"] == "Secret" && object["apiVersion"] == "v1"
	if !isSecret || !isMapping || object["data"] != nil && !dataIsMapping {
		return object
	}
	folded := runtime.DeepCopyJSON(object)
	delete(folded, "stringData")
	data, _ := folded["data"].(map[string]any)
	if data == nil {
		data = map[string]any{}
	}
	for key, value := range texts {
		text, isText := value.(string)
		if !isText && value != nil {
			return object // The server reports the wrong type.
		}
		data[key] = base64.StdEncoding.EncodeToString([]byte(text))
	}
	folded["data"] = data
	return folded
}
