package apply

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"kubeplay/internal/apply/quirks"
)

// reverter takes one write back out of a later version of an object, field by field.
// A field gets its value from before the write if the write changed it, and nobody has changed it since.
type reverter struct {
	// overwritten holds the paths of the fields that the write changed, and that someone else has changed since.
	overwritten []string
}

// versions holds one field as it was before a write, as the write left it, and as it is now. Each is nil if the field is absent.
type versions struct {
	before, after, live any
}

// revert returns the field without the write's changes, or nil if it must be absent. It does not modify its arguments.
// fields holds what managedFields know of the field's structure, which includes how the items of each list are told apart.
func (r *reverter) revert(path string, v versions, fields *fieldpath.Set) any {
	switch {
	case reflect.DeepEqual(v.before, v.after):
		return v.live
	case reflect.DeepEqual(v.live, v.after) || reflect.DeepEqual(v.live, v.before):
		return v.before
	case allAre[map[string]any](v):
		return r.revertMapping(path, v, fields)
	case allAre[[]any](v):
		if identify := itemIdentity(v, fields); identify != nil {
			return r.revertList(path, v, identify, itemFields(fields))
		}
	}
	r.overwritten = append(r.overwritten, strings.TrimPrefix(path, "."))
	return v.live
}

// allAre reports whether the live field has the type T, and each other version has it too or is absent.
func allAre[T any](v versions) bool {
	_, before := v.before.(T)
	_, after := v.after.(T)
	_, live := v.live.(T)
	return live && (before || v.before == nil) && (after || v.after == nil)
}

// revertMapping is revert for a mapping that both the write and someone else have changed.
func (r *reverter) revertMapping(path string, v versions, fields *fieldpath.Set) any {
	before, _ := v.before.(map[string]any)
	after, _ := v.after.(map[string]any)
	live, _ := v.live.(map[string]any)
	reverted := maps.Clone(live)
	for _, key := range sets.List(sets.KeySet(before).Union(sets.KeySet(after))) {
		below := fields.WithPrefix(fieldpath.PathElement{FieldName: &key})
		value := r.revert(path+"."+key, versions{before[key], after[key], live[key]}, below)
		if value != nil {
			reverted[key] = value
		} else if live[key] != nil {
			delete(reverted, key)
		}
	}
	if len(reverted) == 0 && v.before == nil {
		return nil
	}
	return reverted
}

// revertList is revert for a list that both the write and someone else have changed. The items get the order that they had
// before the write, and each that someone else has added stays ahead of the item that follows it now.
func (r *reverter) revertList(path string, v versions, identify func(item any) string, fields *fieldpath.Set) any {
	beforeOrder, before := indexItems(v.before, identify)
	_, after := indexItems(v.after, identify)
	liveOrder, live := indexItems(v.live, identify)
	var order []itemID
	items := map[itemID]any{}
	for _, id := range beforeOrder {
		items[id] = r.revert(path+"["+id.identity+"]", versions{before[id], after[id], live[id]}, fields)
		if items[id] != nil {
			order = append(order, id)
		}
	}
	position := len(order)
	for _, id := range slices.Backward(liveOrder) {
		// An item that the write added goes whole, since a part of it would mean nothing.
		if before[id] == nil && after[id] == nil {
			items[id] = live[id]
			order = slices.Insert(order, position, id)
		}
		if i := slices.Index(order, id); i >= 0 {
			position = i
		}
	}
	if len(order) == 0 && v.before == nil {
		return nil
	}
	reverted := make([]any, len(order))
	for i, id := range order {
		reverted[i] = items[id]
	}
	return reverted
}

// itemID names an item of a list. Kubernetes allows duplicates in some lists, so those are numbered.
type itemID struct {
	identity   string
	occurrence int
}

// indexItems returns the IDs of a list's items in order, and the items by their IDs. The list may be nil.
func indexItems(list any, identify func(item any) string) (order []itemID, byID map[itemID]any) {
	items, _ := list.([]any)
	byID = map[itemID]any{}
	earlier := map[string]int{}
	for _, item := range items {
		identity := identify(item)
		id := itemID{identity, earlier[identity]}
		earlier[identity]++
		order = append(order, id)
		byID[id] = item
	}
	return order, byID
}

// itemIdentity returns the function that tells a list's items apart, or nil if the list can only be treated as a whole.
// It uses the keys that managedFields show. A list that has none there is keyed by name, if each of its items has one.
func itemIdentity(v versions, fields *fieldpath.Set) func(item any) string {
	var step fieldpath.PathElement
	fields.Iterate(func(path fieldpath.Path) { step = path[0] })
	if step.Value != nil {
		return func(item any) string { return fmt.Sprint(item) }
	}
	if step.Key != nil {
		var keys []string
		for _, key := range *step.Key {
			keys = append(keys, key.Name)
		}
		return identityByKeys(keys...)
	}
	for _, list := range []any{v.before, v.after, v.live} {
		items, _ := list.([]any)
		for _, item := range items {
			if mapping, _ := item.(map[string]any); mapping["name"] == nil {
				return nil
			}
		}
	}
	return identityByKeys("name")
}

// identityByKeys returns the function that identifies a list's item by the values of these keys.
func identityByKeys(keys ...string) func(item any) string {
	return func(item any) string {
		mapping, _ := item.(map[string]any)
		parts := make([]string, len(keys))
		for i, key := range keys {
			parts[i] = fmt.Sprintf("%s=%v", key, mapping[key])
		}
		return strings.Join(parts, ",")
	}
}

// itemFields returns the fields inside the items of a list, for all the items together.
func itemFields(list *fieldpath.Set) *fieldpath.Set {
	fields := fieldpath.NewSet()
	list.Children.Iterate(func(item fieldpath.PathElement) { fields = fields.Union(list.WithPrefix(item)) })
	return fields
}

// managedFieldsOf returns every field that anyone owns in any of the objects.
func managedFieldsOf(objects ...*unstructured.Unstructured) *fieldpath.Set {
	fields := fieldpath.NewSet()
	for _, object := range objects {
		fields = fields.Union(fieldsOf(object, func(metav1.ManagedFieldsEntry) bool { return true }))
	}
	return fields
}

// content returns the part of an object that a write can change. For a kind without the subresource, that includes the status.
func (w Write) content(object *unstructured.Unstructured) map[string]any {
	content := Content(object)
	if status := object.Object["status"]; status != nil && !slices.Contains(w.Resource.Subresources, string(Status)) {
		content["status"] = status
	}
	return content
}

// revertedContent returns the content of the live object without the write's changes, and the fields that others have
// overwritten since.
func (w Write) revertedContent(live *unstructured.Unstructured) (content map[string]any, overwritten []string) {
	r := &reverter{}
	reverted := r.revert("", versions{w.content(w.Before), w.content(w.After), w.content(live)}, managedFieldsOf(w.Before, w.After, live))
	content, _ = reverted.(map[string]any)
	return content, r.overwritten
}

// isReverted reports whether the live object has none of the write's changes left.
func (w Write) isReverted(live *unstructured.Unstructured) bool {
	content, _ := w.revertedContent(live)
	writable := quirks.Of(live).Writable
	return reflect.DeepEqual(writable(content), writable(w.content(live)))
}
