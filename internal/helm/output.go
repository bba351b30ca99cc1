package helm

import (
	"cmp"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"

	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
)

// Object is one document of a release's manifest.
type Object = *unstructured.Unstructured

// Objects reads a manifest as Helm does, and sorts its objects by kind, namespace and name.
func Objects(manifest string) ([]Object, error) {
	var objects []Object
	for _, document := range releaseutil.SplitManifests(manifest) {
		object := &unstructured.Unstructured{}
		if yaml.Unmarshal([]byte(document), &object.Object) != nil {
			// The parser's own words may quote a Secret.
			return nil, errors.New("a rendered manifest is not a YAML mapping; helm_template shows the output")
		}
		// Helm's own post-rendering drops annotations that are empty.
		if annotations, _, _ := unstructured.NestedFieldNoCopy(object.Object, "metadata", "annotations"); isEmpty(annotations) {
			unstructured.RemoveNestedField(object.Object, "metadata", "annotations")
		}
		if len(object.Object) > 0 {
			objects = append(objects, object)
		}
	}
	slices.SortFunc(objects, func(a, b Object) int {
		// Hooks may share a name.
		return cmp.Or(cmp.Compare(identity(a), identity(b)), cmp.Compare(a.GetAnnotations()["helm.sh/hook"], b.GetAnnotations()["helm.sh/hook"]))
	})
	return objects, nil
}

func isEmpty(value any) bool {
	entries, isMapping := value.(map[string]any)
	return value == nil || isMapping && len(entries) == 0
}

func identity(object Object) string {
	return object.GetKind() + " " + object.GetNamespace() + " " + object.GetName() + object.GetGenerateName()
}

// sameOutput reports whether stored could be a third rendering of the input that gave first and second.
func sameOutput(stored, first, second []Object) bool {
	inFirst, steady := map[string]bool{}, map[string]bool{}
	for _, object := range first {
		inFirst[identity(object)] = true
	}
	for _, object := range second {
		steady[identity(object)] = inFirst[identity(object)]
	}
	// Objects whose very names vary are told apart by their kind and order alone.
	groups := map[string]*[3][]any{}
	for side, objects := range [][]Object{stored, first, second} {
		for _, object := range objects {
			key := object.GetKind()
			if steady[identity(object)] {
				key = identity(object)
			}
			if groups[key] == nil {
				groups[key] = &[3][]any{}
			}
			groups[key][side] = append(groups[key][side], object.Object)
		}
	}
	for _, sides := range groups {
		if !couldBe(sides[0], sides[1], sides[2]) {
			return false
		}
	}
	return true
}

// couldBe reports whether stored agrees with two renderings wherever those agree with each other.
func couldBe(stored, first, second any) bool {
	if reflect.DeepEqual(first, second) {
		return reflect.DeepEqual(stored, first)
	}
	if reflect.TypeOf(first) != reflect.TypeOf(second) {
		return true
	}
	switch first := first.(type) {
	case map[string]any:
		storedMap, _ := stored.(map[string]any)
		secondMap, _ := second.(map[string]any)
		return mappingCouldBe(storedMap, first, secondMap)
	case []any:
		storedList, _ := stored.([]any)
		secondList, _ := second.([]any)
		return listCouldBe(storedList, first, secondList)
	case string:
		// A settings file may have one random line. A certificate's lines vary even in number.
		if strings.Contains(first, "\n") && !strings.Contains(first, "-----BEGIN") {
			return listCouldBe(lines(stored), lines(first), lines(second))
		}
	}
	return true
}

func mappingCouldBe(stored, first, second map[string]any) bool {
	keysVary := !slices.Equal(slices.Sorted(maps.Keys(first)), slices.Sorted(maps.Keys(second)))
	for key := range stored {
		if _, rendered := first[key]; !rendered && !keysVary {
			return false
		}
	}
	for key, value := range first {
		if other, inBoth := second[key]; inBoth && !couldBe(stored[key], value, other) {
			return false
		}
	}
	return true
}

func lines(value any) (all []any) {
	text, _ := value.(string)
	for line := range strings.SplitSeq(text, "\n") {
		all = append(all, line)
	}
	return all
}

func listCouldBe(stored, first, second []any) bool {
	if len(first) != len(second) {
		return len(stored) == len(first) || len(stored) == len(second)
	}
	if len(stored) != len(first) {
		return false
	}
	for i := range first {
		if !couldBe(stored[i], first[i], second[i]) {
			return false
		}
	}
	return true
}
