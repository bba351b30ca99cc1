package module

import (
	"context"
	"fmt"
	"maps"
	"reflect"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/ansible"
	"kubeplay/internal/apply"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/redact"
)

// entry is what one item of a result stands for: an object, a selector's matches, or a definition that was left out.
type entry struct {
	objects  []*unstructured.Unstructured
	selected bool
	filtered string
	// listed keeps the item under results even if it is the only one.
	listed bool
}

func filteredMessage(object *unstructured.Unstructured) string {
	return fmt.Sprintf("resource 'kind=%s,name=%s,namespace=%s' filtered by label_selectors.",
		object.GetKind(), object.GetName(), object.GetNamespace())
}

func entriesOf(objects []*unstructured.Unstructured) []entry {
	entries := make([]entry, len(objects))
	for i := range objects {
		entries[i] = entry{objects: objects[i : i+1]}
	}
	return entries
}

// applyEntries runs the applier, and gives its changes the shape of the k8s module's result.
func (t *task) applyEntries(ctx context.Context, applier *apply.Applier, entries []entry, hidden redact.HiddenFields) (ansible.Result, error) {
	objects := objectsOf(entries)
	if err := rejectEncrypted(applier.State, objects...); err != nil {
		return ansible.Result{}, err
	}
	return t.reportEntries(ctx, applier, entries, applier.Run(ctx, objects), hidden)
}

func objectsOf(entries []entry) (objects []*unstructured.Unstructured) {
	for _, e := range entries {
		objects = append(objects, e.objects...)
	}
	return objects
}

func (t *task) reportEntries(ctx context.Context, applier *apply.Applier, entries []entry, changes apply.ChangeSet, hidden redact.HiddenFields) (ansible.Result, error) {
	err := ctx.Err()
	if !applier.ContinueOnError {
		err = changes.Err(ctx, t.CheckMode)
	}
	for _, change := range changes {
		hideFields(change, hidden)
	}

	r := report{task: t, continueOnError: applier.ContinueOnError}
	items := make([]ansible.Result, len(entries))
	remaining := changes
	for i, e := range entries {
		own := remaining[:len(e.objects)]
		remaining = remaining[len(own):]
		switch {
		case e.filtered != "":
			items[i] = ansible.Result{"changed": false, "msg": e.filtered, "result": map[string]any{}}
		case e.selected:
			items[i] = r.selection(ctx, own)
		default:
			items[i] = r.item(ctx, own[0])
		}
	}
	result := t.resultOf(changes)
	if len(items) == 1 && !entries[0].listed {
		maps.Copy(result, items[0])
	} else {
		result["result"] = map[string]any{"results": items}
	}
	return result, err
}

// hideFields takes a write that altered hidden fields alone for no change, if managedFields, which records it, is hidden too.
func hideFields(change *apply.Change, hidden redact.HiddenFields) {
	isUpdate := change.Before != nil && change.After != nil && change.Action != apply.RecreateAction
	differed := isUpdate && change.Changed && !reflect.DeepEqual(change.Before, change.After)
	change.Before = hidden.Hide(change.Before)
	change.After = hidden.Hide(change.After)
	change.Response = hidden.Hide(change.Response)
	if differed && hidden.Covers("metadata", "managedFields") && reflect.DeepEqual(change.Before, change.After) {
		change.Changed = false
	}
}

type report struct {
	*task
	continueOnError bool
}

func (r report) item(ctx context.Context, change *apply.Change) ansible.Result {
	item := ansible.Result{"changed": change.Changed}
	switch {
	case change.Action == apply.NoAction:
		item["msg"] = change.Title() + " was not attempted, because of an earlier failure."
		return item
	case change.Err != nil && r.continueOnError:
		item["error"] = r.describe(change.Err)
	case change.Err != nil && change.Response == nil:
		item["msg"] = r.message(change.Err.Error())
		return item
	}
	item["result"] = change.Response
	if change.Response == nil {
		item["result"] = map[string]any{}
		if change.Err != nil {
			return item
		}
	}
	if change.Action == apply.SkipAction {
		warning := fmt.Sprintf("resource 'kind=%s,name=%s' was not found but will not be created as 'state' parameter has been set to 'patched'",
			change.Object.GetKind(), change.Object.GetName())
		notice.WarnFirst(ctx, "%s", warning)
		item["warnings"] = []string{warning}
		return item
	}
	if change.Filtered {
		item["msg"] = filteredMessage(change.Object)
	}
	item["method"] = change.Action
	if change.WaitDuration != nil {
		item["duration"] = int(change.WaitDuration.Seconds())
	}
	if change.Before != nil && change.After != nil {
		maps.Copy(item, r.resultOfUpdate(change))
	}
	return item
}

// selection folds the deletion of a selector's matches into one item, whose result is a list.
func (r report) selection(ctx context.Context, changes apply.ChangeSet) ansible.Result {
	folded := ansible.Result{"changed": len(changes.Changed()) > 0, "method": apply.DeleteAction, "result": map[string]any{}}
	var answers []any
	duration := 0
	for _, change := range changes {
		item := r.item(ctx, change)
		if change.Response != nil {
			answers = append(answers, item["result"])
			folded["result"] = answers
		}
		if took, waited := item["duration"].(int); waited {
			duration += took
			folded["duration"] = duration
		}
		if item["error"] != nil {
			folded["error"] = item["error"]
		}
	}
	return folded
}
