package apply

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"kubeplay/internal/base/nested"
)

// An apply removes only the fields that it knows as its own. It does not know those that a rollback restores, so they
// would stay for ever (kubernetes/kubernetes#94698). This file records them for client-side and for server-side apply.

// LastAppliedAfterRollback returns the last-applied annotation for a workload that gets an earlier pod template.
// It is "" if the workload has none.
func LastAppliedAfterRollback(live *unstructured.Unstructured, template map[string]any) string {
	var applied map[string]any
	err := utiljson.Unmarshal([]byte(live.GetAnnotations()[lastAppliedKey]), &applied)
	if err != nil || nested.Map(applied, "spec", "template") == nil {
		return ""
	}
	kind, _ := mergeRulesFor(live)
	keys := uniqueKeys{kind: kind.ofMapping("spec").ofMapping("template"), originals: map[string]any{}}
	restored, _ := keys.kind.withoutForeign(keys.assign(template),
		keys.assign(nested.Map(live.Object, "spec", "template")), keys.assign(nested.Map(applied, "spec", "template")))
	keys.restore(restored)
	_ = unstructured.SetNestedField(applied, restored, "spec", "template") // The path exists.
	text, _ := json.Marshal(applied)                                       // It was read from JSON.
	return string(text)
}

// withoutForeign returns the fields of restored that were applied, or that the rollback changes. The others are foreign:
// they are defaults or other tools' fields. The result hasForeign reports whether any was left out.
func (r rules) withoutForeign(restored, live, applied map[string]any) (own map[string]any, hasForeign bool) {
	own = map[string]any{}
	for field, value := range restored {
		var itemRules rules
		var key string
		items, isList := value.([]any)
		if isList {
			itemRules, key = r.ofList(field)
		}
		mapping, isMapping := value.(map[string]any)
		isForeign := false
		switch {
		case value == nil || field == "kubectl.kubernetes.io/restartedAt" && applied[field] == nil:
			continue
		case live[field] == nil: // The rollback adds the whole field.
		case isMapping:
			value, isForeign = r.ofMapping(field).withoutForeign(mapping, nested.Map(live, field), nested.Map(applied, field))
		case key != "":
			value, isForeign = itemRules.withoutForeignItems(mappingsIn(items), nested.Maps(live, field), nested.Maps(applied, field), key)
		default:
			isForeign = reflect.DeepEqual(value, live[field])
		}
		// An apply removes a whole list or mapping that its definition lacks, with the entries of others.
		switch {
		case applied[field] != nil, live[field] == nil, !isForeign && !nested.IsEmpty(value):
			own[field] = value
		case isForeign:
			hasForeign = true
		}
	}
	return own, hasForeign
}

// withoutForeignItems is withoutForeign for a list whose items are identified by a merge key.
func (r rules) withoutForeignItems(restored, live, applied []map[string]any, key string) (own []any, hasForeign bool) {
	own = []any{}
	for _, item := range restored {
		isSame := func(other map[string]any) bool { return fmt.Sprint(other[key]) == fmt.Sprint(item[key]) }
		inLive := slices.IndexFunc(live, isSame)
		inApplied := slices.IndexFunc(applied, isSame)
		switch {
		case inLive < 0:
			own = append(own, item)
		case inApplied >= 0:
			fields, _ := r.withoutForeign(item, live[inLive], applied[inApplied])
			own = append(own, fields)
		default:
			hasForeign = true
		}
	}
	return own, hasForeign
}

var selectorPath = fieldpath.MakePathOrDie("spec", "selector")

// HandOverRollback returns the JSON patch that transfers the fields which a rollback wrote to the workload's server-side
// apply manager. It returns nil if there is no such manager, or no such field.
func HandOverRollback(before, after *unstructured.Unstructured) ([]byte, error) {
	// Only the apply of the whole workload has its selector.
	entries := before.GetManagedFields()
	i := slices.IndexFunc(entries, func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Operation == metav1.ManagedFieldsOperationApply && fieldSet(entry).Has(selectorPath)
	})
	if i < 0 {
		return nil, nil
	}
	applier := entries[i]
	foreign := fieldsOf(before, func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager != applier.Manager || entry.Operation != applier.Operation
	})
	written := fieldsOf(after, func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == FieldManager && entry.Operation == metav1.ManagedFieldsOperationUpdate
	})
	restored := filterFields(written.Difference(foreign), func(path fieldpath.Path) bool {
		return len(path) > 2 && path[:2].Equals(fieldpath.MakePathOrDie("spec", "template"))
	})
	if restored.Empty() {
		return nil, nil
	}
	return transferFields(after, []string{FieldManager}, applier.Manager, func(path fieldpath.Path) ownership {
		if restored.Has(path) {
			return transferOwner
		}
		return keepOwner
	})
}
