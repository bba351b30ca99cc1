package apply

import (
	"bytes"
	"encoding/json"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/csaupgrade"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/value"
)

// ownership is what transferFields does with the ownership of one field.
type ownership int

const (
	keepOwner     ownership = iota // the present manager keeps the field
	transferOwner                  // the server-side apply's manager gets it
	dropOwner                      // the present manager gives it up, and nobody gets it
)

// transferFields returns the JSON patch that moves fields from the managers in from to the server-side apply manager to.
// The function decide chooses what happens to each field. The patch has a resourceVersion precondition.
//
// csaupgrade alone would move all of a manager's fields. Every task of a playbook writes under the same manager, so the
// next apply would then remove what other tasks have set.
func transferFields(live *unstructured.Unstructured, from []string, to string, decide func(fieldpath.Path) ownership) ([]byte, error) {
	// The fields to move are collected under a temporary manager, which csaupgrade then merges into the receiver.
	const inTransit = "kubeplay-hand-over"
	var entries []metav1.ManagedFieldsEntry
	var transit metav1.ManagedFieldsEntry
	moved := fieldpath.NewSet()
	for _, entry := range live.GetManagedFields() {
		if entry.Operation != metav1.ManagedFieldsOperationUpdate || entry.Subresource != "" || !slices.Contains(from, entry.Manager) {
			entries = append(entries, entry)
			continue
		}
		kept := fieldpath.NewSet()
		for path := range fieldSet(entry).All() {
			switch decide(path) {
			case keepOwner:
				kept.Insert(path.Copy())
			case transferOwner:
				moved.Insert(path.Copy())
				transit = entry
			case dropOwner:
			}
		}
		if !kept.Empty() {
			entries = append(entries, withFields(entry, kept))
		}
	}
	if !moved.Empty() {
		transit.Manager = inTransit
		// csaupgrade drops an entry of another API version than the receiver's.
		for _, entry := range entries {
			if entry.Manager == to && entry.Operation == metav1.ManagedFieldsOperationApply && entry.Subresource == "" {
				transit.APIVersion = entry.APIVersion
			}
		}
		entries = append(entries, withFields(transit, moved))
	}
	upgraded := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{ManagedFields: entries}}
	if err := csaupgrade.UpgradeManagedFields(upgraded, sets.New(inTransit), to); err != nil {
		return nil, err
	}
	return json.Marshal([]map[string]any{
		{"op": "replace", "path": "/metadata/managedFields", "value": upgraded.ManagedFields},
		{"op": "replace", "path": "/metadata/resourceVersion", "value": live.GetResourceVersion()},
	})
}

// fieldsOf returns the fields that the object's managedFields entries own, for the entries that counts selects.
func fieldsOf(object *unstructured.Unstructured, counts func(metav1.ManagedFieldsEntry) bool) *fieldpath.Set {
	fields := fieldpath.NewSet()
	for _, entry := range object.GetManagedFields() {
		if counts(entry) {
			fields = fields.Union(fieldSet(entry))
		}
	}
	return fields
}

// fieldSet returns the fields that a managedFields entry owns.
func fieldSet(entry metav1.ManagedFieldsEntry) *fieldpath.Set {
	fields := fieldpath.NewSet()
	if entry.FieldsV1 != nil {
		text, _ := entry.FieldsV1.MarshalJSON()
		_ = fields.FromJSON(bytes.NewReader(text)) // The server wrote it.
	}
	return fields
}

// withFields returns a copy of the entry that owns these fields and no others.
func withFields(entry metav1.ManagedFieldsEntry, fields *fieldpath.Set) metav1.ManagedFieldsEntry {
	text, _ := fields.ToJSON() // It was read from JSON.
	entry.FieldsV1 = &metav1.FieldsV1{}
	_ = entry.FieldsV1.UnmarshalJSON(text)
	return entry
}

// filterFields returns the fields for which keep returns true.
func filterFields(fields *fieldpath.Set, keep func(fieldpath.Path) bool) *fieldpath.Set {
	kept := fieldpath.NewSet()
	for path := range fields.All() {
		if keep(path) {
			kept.Insert(path.Copy())
		}
	}
	return kept
}

// hasFieldBelow reports whether one of the fields lies inside the one at path.
func hasFieldBelow(fields *fieldpath.Set, path fieldpath.Path) bool {
	for _, step := range path {
		fields = fields.WithPrefix(step)
	}
	return !fields.Empty()
}

// hasPath reports whether a definition has a value other than null at a path of managedFields.
func hasPath(definition map[string]any, path fieldpath.Path) bool {
	return valueAt(definition, path) != nil
}

// valueAt returns what a definition has at a path of managedFields, or nil.
func valueAt(definition map[string]any, path fieldpath.Path) any {
	var current any = definition
	for _, step := range path {
		fields, _ := current.(map[string]any)
		items, _ := current.([]any)
		if step.FieldName != nil {
			current = fields[*step.FieldName]
			continue
		}
		i := slices.IndexFunc(items, func(item any) bool { return isItem(item, step) })
		if i < 0 {
			return nil
		}
		current = items[i]
	}
	return current
}

// removePath removes the value at a path of managedFields, if there is one. It modifies current, and returns it.
func removePath(current any, path fieldpath.Path) any {
	step := path[0]
	isLast := len(path) == 1
	switch current := current.(type) {
	case map[string]any:
		if step.FieldName == nil || current[*step.FieldName] == nil {
			return current
		}
		if isLast {
			delete(current, *step.FieldName)
		} else {
			current[*step.FieldName] = removePath(current[*step.FieldName], path[1:])
		}
	case []any:
		i := slices.IndexFunc(current, func(item any) bool { return isItem(item, step) })
		if i >= 0 && isLast {
			return slices.Delete(current, i, i+1)
		}
		if i >= 0 {
			current[i] = removePath(current[i], path[1:])
		}
	}
	return current
}

// isItem reports whether a step of a path names a list's item. A key that the item leaves to its default matches.
func isItem(item any, step fieldpath.PathElement) bool {
	if step.Value != nil {
		return value.Equals(*step.Value, value.NewValueInterface(item))
	}
	fields, isMapping := item.(map[string]any)
	return isMapping && step.Key != nil && !slices.ContainsFunc(*step.Key, func(key value.Field) bool {
		given := fields[key.Name]
		if given == nil && key.Name == "protocol" {
			given = "TCP"
		}
		return given != nil && !value.Equals(key.Value, value.NewValueInterface(given))
	})
}
