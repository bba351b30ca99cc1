package apply

import (
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/value"

	"kubeplay/internal/base/nested"
)

// ownerlessMetadata are the fields of a definition's metadata that managedFields never lists.
var ownerlessMetadata = []string{"name", "namespace", "uid", "resourceVersion", "creationTimestamp", "generation"}

// isAppliedAlready reports whether a server-side apply would change neither a value nor an owner: the live object has each value
// of the definition, and the manager owns exactly those fields. It is only for built-in kinds. Their schemas are fixed, so
// the manager's entry in managedFields shows how the server takes each list and mapping apart.
func isAppliedAlready(kind rules, definition map[string]any, live *unstructured.Unstructured, manager string) bool {
	// The server keeps this annotation up to date for kubectl's applies.
	if manager == "kubectl" && live.GetAnnotations()[lastAppliedKey] != "" {
		return false
	}
	fields := ownedPart{kind: kind, own: fieldpath.NewSet(), others: fieldpath.NewSet()}
	for _, entry := range live.GetManagedFields() {
		switch {
		case entry.Manager != manager || entry.Operation != metav1.ManagedFieldsOperationApply || entry.Subresource != "":
			fields.others = fields.others.Union(fieldSet(entry))
		case entry.APIVersion != live.GetAPIVersion():
			return false
		default:
			fields.own = fieldSet(entry)
		}
	}
	content := maps.Clone(definition)
	metadata := maps.Clone(nested.Map(definition, "metadata"))
	for _, field := range ownerlessMetadata {
		if given, isGiven := metadata[field]; isGiven && !sameValue(rules{}, given, nested.Value(live.Object, "metadata", field)) {
			return false
		}
		delete(metadata, field)
	}
	content["metadata"] = metadata
	if len(metadata) == 0 {
		delete(content, "metadata")
	}
	delete(content, "apiVersion")
	delete(content, "kind")
	return !fields.own.Empty() && fields.matchesMapping(content, live.Object)
}

// ownedPart holds what is known of one list or mapping of a live object.
type ownedPart struct {
	kind rules
	// own are the fields below it that the manager's apply owns, and others those that any other entry owns.
	own, others *fieldpath.Set
}

// below returns the part for one field or item, whose rules are kind.
func (p ownedPart) below(step fieldpath.PathElement, kind rules) ownedPart {
	return ownedPart{kind: kind, own: p.own.WithPrefix(step), others: p.others.WithPrefix(step)}
}

// steps returns the fields or items of which the manager owns anything.
func (p ownedPart) steps() (steps []fieldpath.PathElement) {
	p.own.Children.Iterate(func(step fieldpath.PathElement) { steps = append(steps, step) })
	p.own.Members.Iterate(func(step fieldpath.PathElement) {
		if _, listed := p.own.Children.Get(step); !listed {
			steps = append(steps, step)
		}
	})
	return steps
}

// matchesMapping reports whether the manager owns exactly the given fields of a mapping, and the live ones have their values.
func (p ownedPart) matchesMapping(given, live map[string]any) bool {
	steps := p.steps()
	return len(steps) == len(given) && !slices.ContainsFunc(steps, func(step fieldpath.PathElement) bool {
		return step.FieldName == nil || !p.matchesField(step, given[*step.FieldName], live[*step.FieldName])
	})
}

// matchesField is matchesMapping for one field that the manager owns, or owns a part of.
func (p ownedPart) matchesField(step fieldpath.PathElement, given, live any) bool {
	name := *step.FieldName
	part := p.below(step, p.kind.ofField(name, given))
	// A field that is owned as a whole is either atomic, or was empty when it was last applied. In the second case, applying
	// what others or the server's defaults have put there since would take ownership of it.
	isWhole := part.own.Empty()
	isSame := func() bool { return part.others.Empty() && sameValue(part.kind, given, live) }
	switch given := given.(type) {
	case nil:
		return false
	case map[string]any:
		if isWhole {
			return (len(given) == 0 || isSelectorOrReference(name)) && isSame()
		}
		fields, _ := live.(map[string]any)
		// Kubernetes 1.22 made these atomic. An entry from before lists their parts, yet an apply now drops any others.
		if isSelectorOrReference(name) && len(fields) != len(given) {
			return false
		}
		return part.matchesMapping(given, fields)
	case []any:
		if isWhole {
			return !p.kind.mergesList(name) && isSame()
		}
		items, _ := live.([]any)
		return part.matchesList(given, items)
	}
	return isWhole && isSame()
}

// isSelectorOrReference reports whether a field is named as Kubernetes names its atomic mappings, such as nodeSelector.
func isSelectorOrReference(field string) bool {
	return field == "selector" || strings.HasSuffix(field, "Selector") || strings.HasSuffix(field, "Ref")
}

// matchesList is matchesMapping for a list whose items have owners of their own. The live list may have more items, but must have
// the given ones in their order.
func (p ownedPart) matchesList(given, live []any) bool {
	steps := p.steps()
	if len(steps) != len(given) {
		return false
	}
	// livePositions has, for each given item, its position in the live list.
	livePositions := slices.Repeat([]int{-1}, len(given))
	for _, step := range steps {
		i := positionOf(step, given)
		j := positionOf(step, live)
		if i < 0 || j < 0 || !p.own.Members.Has(step) {
			return false
		}
		livePositions[i] = j
		if step.Key != nil && !p.below(step, p.kind).matchesMapping(given[i].(map[string]any), live[j].(map[string]any)) {
			return false
		}
	}
	return !slices.Contains(livePositions, -1) && slices.IsSorted(livePositions)
}

// positionOf returns the index of the item that a step names, or -1 unless there is exactly one.
func positionOf(step fieldpath.PathElement, items []any) int {
	isNamed := func(item any) bool {
		fields, _ := item.(map[string]any)
		// The only default of a key that is known here is that of a port's protocol.
		leavesKeyOut := step.Key != nil && slices.ContainsFunc(*step.Key, func(key value.Field) bool {
			return fields[key.Name] == nil && key.Name != "protocol"
		})
		return !leavesKeyOut && isItem(item, step)
	}
	i := slices.IndexFunc(items, isNamed)
	if i < 0 || slices.ContainsFunc(items[i+1:], isNamed) {
		return -1
	}
	return i
}
