package apply

import (
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/csaupgrade"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"kubeplay/internal/base/nested"
)

const kubectlManager = "kubectl-client-side-apply"

// clientSideManagers are the field managers under which a client-side apply writes. The last is kubernetes.core's.
var clientSideManagers = []string{FieldManager, kubectlManager, "OpenAPI-Generator"}

var lastAppliedPath = fieldpath.MakePathOrDie("metadata", "annotations", lastAppliedKey)

// takeover says which fields of an object's last client-side apply go to a server-side apply.
//
// kubectl moves all of them. But a server-side apply is often a second manager's addition, and would then delete
// everything that it does not repeat. So all move only if the definition is plainly the successor. Otherwise a field
// moves when the manager has applied it before, and now drops it.
type takeover struct {
	// definition is that of the server-side apply, and previous the one in the last-applied annotation.
	definition, previous map[string]any
	// supersedes is set if the definition is the successor of previous, and not an addition to it.
	supersedes bool
	// moved are the fields that change owner, and kept those that other managers still own afterwards.
	moved, kept *fieldpath.Set
}

// planTakeover decides which fields of an earlier client-side apply are taken over by manager's server-side apply.
// It returns nil if there are none.
func planTakeover(live *unstructured.Unstructured, definition map[string]any, manager string) *takeover {
	previous, _ := lastApplied(live, lastAppliedKey)
	if len(previous) == 0 {
		return nil
	}
	isClientSide := func(entry metav1.ManagedFieldsEntry) bool {
		updatesObject := entry.Operation == metav1.ManagedFieldsOperationUpdate && entry.Subresource == ""
		return updatesObject && slices.Contains(clientSideManagers, entry.Manager)
	}
	isOwn := func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Operation == metav1.ManagedFieldsOperationApply && entry.Manager == manager
	}
	owners := csaupgrade.FindFieldsOwners(live.GetManagedFields(), metav1.ManagedFieldsOperationUpdate, fieldpath.NewSet(lastAppliedPath))
	if !slices.ContainsFunc(owners, isClientSide) {
		return nil
	}
	t := &takeover{definition: definition, previous: foldStringData(previous), moved: fieldpath.NewSet()}
	clientSide := fieldsOf(live, isClientSide)
	applied := filterFields(clientSide, func(path fieldpath.Path) bool { return hasPath(t.previous, path) })
	byKubectl := slices.ContainsFunc(live.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == kubectlManager
	})
	t.supersedes = t.repeatsAll(applied) || !byKubectl && t.onlyDrops()
	if t.supersedes {
		t.moved = applied.Union(fieldpath.NewSet(lastAppliedPath))
	} else {
		own := fieldsOf(live, isOwn)
		others := applied.Difference(own)
		t.moved = filterFields(applied.Intersection(own), func(path fieldpath.Path) bool {
			return !hasPath(definition, path) && !hasFieldBelow(others, path)
		})
	}
	if t.moved.Empty() {
		return nil
	}
	t.kept = fieldsOf(live, func(entry metav1.ManagedFieldsEntry) bool { return !isClientSide(entry) && !isOwn(entry) }).
		Union(filterFields(clientSide, func(path fieldpath.Path) bool { return t.decide(path) == keepOwner }))
	return t
}

// repeatsAll reports whether the definition sets every field that the client-side apply still owns, so that none is removed.
func (t *takeover) repeatsAll(applied *fieldpath.Set) bool {
	lacking := filterFields(applied.Leaves(), func(path fieldpath.Path) bool {
		return !hasPath(t.definition, path) && !nested.IsEmpty(valueAt(t.previous, path))
	})
	return lacking.Empty() && !applied.Empty()
}

// onlyDrops reports whether the definition is the previous one with some fields taken out. Such a definition would be
// pointless as an addition, so it must be the successor.
func (t *takeover) onlyDrops() bool {
	content := func(definition map[string]any) map[string]any {
		content := maps.Clone(definition)
		for _, field := range []string{"apiVersion", "kind", "metadata", "type"} {
			delete(content, field)
		}
		return content
	}
	metadata := func(definition map[string]any) map[string]any {
		return map[string]any{
			"labels":      nested.Map(definition, "metadata", "labels"),
			"annotations": nested.Map(definition, "metadata", "annotations"),
		}
	}
	// A definition with only labels and annotations is an addition, unless the previous one had nothing else either.
	hasContent := hasValue(content(t.definition)) || !hasValue(content(t.previous)) && hasValue(metadata(t.definition))
	return hasContent && isSubset(content(t.definition), content(t.previous)) && isSubset(metadata(t.definition), metadata(t.previous))
}

// hasValue reports whether there is more in a field than empty mappings and lists.
func hasValue(field any) bool {
	switch field := field.(type) {
	case map[string]any:
		return slices.ContainsFunc(slices.Collect(maps.Values(field)), hasValue)
	case []any:
		return slices.ContainsFunc(field, hasValue)
	}
	return field != nil
}

// isSubset reports whether whole has every value of part.
func isSubset(part, whole any) bool {
	switch part := part.(type) {
	case map[string]any:
		fields, _ := whole.(map[string]any)
		for key, value := range part {
			if !isSubset(value, fields[key]) {
				return false
			}
		}
		return true
	case []any:
		items, _ := whole.([]any)
		return !slices.ContainsFunc(part, func(desired any) bool {
			return !slices.ContainsFunc(items, func(item any) bool { return isSubset(desired, item) })
		})
	}
	return nested.SameJSON(part, whole)
}

// decide says what becomes of the ownership of a field that a client-side manager has.
func (t *takeover) decide(path fieldpath.Path) ownership {
	if t.moved.Has(path) {
		return transferOwner
	}
	// The manager also owns the defaults inside a list's item, such as a probe's timeout, and they would keep a
	// dropped probe alive. With no owner they stay only as long as the field that holds them.
	for i, step := range slices.Backward(path) {
		if step.FieldName != nil {
			continue
		}
		// This step is the innermost list item on the path.
		if hasPath(t.previous, path[:i+1]) && !hasPath(t.previous, path) {
			return dropOwner
		}
		break
	}
	return keepOwner
}

// removeDropped removes the fields that move, that the definition lacks, and that nobody else owns.
func (t *takeover) removeDropped(object *unstructured.Unstructured) {
	for path := range t.moved.All() {
		isListItem := path[len(path)-1].FieldName == nil
		if !hasPath(t.definition, path) && !t.kept.Has(path) && (isListItem || !hasFieldBelow(t.kept, path)) {
			removePath(object.Object, path)
		}
	}
}
