package ansible

import (
	"maps"
	"slices"
	"strings"

	"kubeplay/internal/base/nested"
)

var (
	// serverMetadata are the fields of an object's metadata that the server fills in.
	serverMetadata = []string{
		"uid", "resourceVersion", "generation", "managedFields", "selfLink",
		"creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds",
	}
	// lastAppliedPrefixes start the keys of the annotations in which a tool keeps a copy of the whole definition.
	lastAppliedPrefixes = []string{
		"kubectl.kubernetes.io/last-applied-configuration",
		"kubeplay/last-applied-",
		"kapp.k14s.io/original",
		"banzaicloud.com/last-applied",
		"objectset.rio.cattle.io/applied",
	}
	// counterAnnotations are those in which the cluster counts a workload's versions.
	counterAnnotations = []string{"deployment.kubernetes.io/revision", "deprecated.daemonset.template.generation"}
	// uidLabels are those in which the server repeats a Job's UID.
	uidLabels = []string{"controller-uid", "batch.kubernetes.io/controller-uid"}
)

// withoutBookkeeping returns a copy of an object without what servers and tools note in it for themselves: UIDs, timestamps,
// versions, field managers and the last applied definition. It is nil for nil.
func withoutBookkeeping(object map[string]any) map[string]any {
	if object == nil {
		return nil
	}
	visible := withoutNestedBookkeeping("", object).(map[string]any)
	metadata, _ := visible["metadata"].(map[string]any)
	for _, field := range serverMetadata {
		delete(metadata, field)
	}
	for _, owner := range nested.Maps(metadata, "ownerReferences") {
		delete(owner, "uid")
	}
	return visible
}

// withoutNestedBookkeeping returns a copy of the value of a field, without the bookkeeping that occurs at any depth,
// as in a pod template or among the objects of a List.
func withoutNestedBookkeeping(field string, value any) any {
	switch value := value.(type) {
	case []any:
		visible := make([]any, len(value))
		for i, item := range value {
			visible[i] = withoutNestedBookkeeping("", item)
		}
		return visible
	case map[string]any:
		visible := make(map[string]any, len(value))
		for key, item := range value {
			if isBookkeeping(field, key, item) {
				continue
			}
			rest := withoutNestedBookkeeping(key, item)
			// A mapping that held only bookkeeping goes with it.
			if !nested.IsEmpty(rest) || nested.IsEmpty(item) {
				visible[key] = rest
			}
		}
		return visible
	}
	return value
}

// isBookkeeping reports whether a diff leaves out an entry of the mapping that is the value of field.
func isBookkeeping(field, key string, value any) bool {
	switch field {
	case "metadata":
		return key == "creationTimestamp" && value == nil
	case "annotations":
		return isLastApplied(key) || slices.Contains(counterAnnotations, key)
	case "labels", "matchLabels":
		return slices.Contains(uidLabels, key)
	}
	return false
}

// isLastApplied reports whether an annotation holds a copy of the object's definition.
func isLastApplied(key string) bool {
	return slices.ContainsFunc(lastAppliedPrefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
}

// lastApplied returns the annotations that hold a copy of the object's definition. The result is never nil.
func lastApplied(object map[string]any) map[string]any {
	all, _ := nested.Value(object, "metadata", "annotations").(map[string]any)
	annotations := map[string]any{}
	maps.Copy(annotations, all)
	maps.DeleteFunc(annotations, func(key string, _ any) bool { return !isLastApplied(key) })
	return annotations
}
