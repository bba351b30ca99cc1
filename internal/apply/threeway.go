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

// appliedKey names the annotation that records the last applied definition.
// Where a client-side apply stands in for a server-side one, each field manager has its own, so that none removes another's fields.
func (a *Applier) appliedKey() string {
	if a.Strategy != ServerSide {
		return lastAppliedKey
	}
	return fmt.Sprintf("kubeplay/last-applied-%.4x", sha256.Sum256([]byte(a.Manager)))
}

// applyThreeWay sets what the definition says, and removes what the last applied one said and this one does not.
func (a *Applier) applyThreeWay(ctx context.Context, it *Item, how write) (*unstructured.Unstructured, error) {
	previous, err := lastApplied(it.Live, a.appliedKey())
	if err != nil {
		notice.Warn(ctx, "%s has a last-applied annotation that is not a JSON object, so no field was removed.", it.Title())
	}
	annotated, err := a.withLastApplied(it.Definition, it.Live)
	if err != nil {
		return nil, err
	}
	previous = foldStringData(previous)
	wanted := foldStringData(a.toSend(annotated, it.Live).Object)

	var patch map[string]any
	patchType := types.MergePatchType
	switch rules, builtIn := mergeRules(it.Definition); {
	case !builtIn:
		patch, err = threeWay(previous, wanted, it.Live.Object, nil)
	case hasDuplicateKeys(rules, previous, wanted, it.Live.Object):
		patch, err = mergeWithDuplicates(previous, wanted, it.Live.Object, rules)
		how.pinned = true
	default:
		patch, err = threeWay(previous, wanted, it.Live.Object, rules)
		patchType = types.StrategicMergePatchType
	}
	if err != nil {
		return nil, err
	}
	return a.patch(ctx, it, patchType, patch, how)
}

// MergePatchThreeWay returns the JSON merge patch that brings a live object from its previous definition to the wanted one.
// It allows for the kind's quirks.
func MergePatchThreeWay(previous, wanted, live *unstructured.Unstructured) (map[string]any, error) {
	patch, err := threeWay(previous.Object, wanted.Object, live.Object, nil)
	if err == nil {
		quirks.Of(wanted).CompletePatch(patch, wanted, live)
	}
	return patch, err
}

// threeWay returns a strategic merge patch, or a JSON merge patch if there are no rules.
func threeWay(previous, wanted, live map[string]any, rules strategicpatch.LookupPatchMeta) (patch map[string]any, err error) {
	// The library asserts types that a malformed definition does not have.
	defer func() {
		if recover() != nil {
			err = errMalformed
		}
	}()
	var documents [3][]byte
	for i, object := range []map[string]any{previous, wanted, live} {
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

// lastApplied returns the definition in the annotation, or an empty one.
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

// withLastApplied returns a copy of wanted that carries the user's definition in the annotation.
// If the live annotation says the same in another tool's spelling, that spelling stays.
func (a *Applier) withLastApplied(wanted, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	annotated := wanted.DeepCopy()
	definition := wanted.DeepCopy()
	a.hooks.EditLastApplied(definition)
	key := a.appliedKey()
	if quirks.Of(wanted).FixedAnnotations {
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

func sameDefinition(texts ...string) bool {
	var definitions [2]map[string]any
	for i, text := range texts {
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

// foldStringData returns a Secret as the server stores it, so that a key that leaves stringData leaves data.
func foldStringData(object map[string]any) map[string]any {
	texts, isMapping := object["stringData"].(map[string]any)
	_, dataIsMapping := object["data"].(map[string]any)
	if object["kind"] != "Secret" || object["apiVersion"] != "v1" || !isMapping || object["data"] != nil && !dataIsMapping {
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
			return object // The server names the wrong type.
		}
		data[key] = base64.StdEncoding.EncodeToString([]byte(text))
	}
	folded["data"] = data
	return folded
}
