package definitions

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/ansible"
	"kubeplay/internal/apply"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/redact"
	"kubeplay/internal/task"
)

// Entry becomes one item of a result. It stands for one object, for all matches of a selector, or for a definition that was filtered out.
type Entry struct {
	// Objects has exactly one object, unless Selected or Filtered is set.
	Objects []*unstructured.Unstructured
	// Selected says that Objects are the live objects that a selector matched for deletion.
	Selected bool
	// Filtered, if set, is the message for a definition that label_selectors left out. Objects is then empty.
	Filtered string
	// AlwaysListed keeps the item under the key results even if it is the only one.
	AlwaysListed bool
}

// FilteredMessage returns the message for an object that label_selectors left out.
func FilteredMessage(object *unstructured.Unstructured) string {
	return fmt.Sprintf("resource 'kind=%s,name=%s,namespace=%s' filtered by label_selectors.",
		object.GetKind(), object.GetName(), object.GetNamespace())
}

// EntriesOf returns one entry for each object.
func EntriesOf(objects []*unstructured.Unstructured) []Entry {
	entries := make([]Entry, len(objects))
	for i := range objects {
		entries[i] = Entry{Objects: objects[i : i+1]}
	}
	return entries
}

// ObjectsOf returns the objects of all entries, in order.
func ObjectsOf(entries []Entry) []*unstructured.Unstructured {
	var objects []*unstructured.Unstructured
	for _, entry := range entries {
		objects = append(objects, entry.Objects...)
	}
	return objects
}

// Apply runs the applier on the objects, and reports the changes as Report does. It first rejects any object with SOPS ciphertext.
// The result is never nil.
func Apply(
	ctx context.Context, t *task.Task, applier *apply.Applier, objects []*unstructured.Unstructured, hidden redact.HiddenFields,
) (ansible.Result, error) {
	if err := RejectEncrypted(applier.State, objects...); err != nil {
		return ansible.Result{}, err
	}
	report := Report{Task: t, Hidden: hidden, ContinueOnError: applier.ContinueOnError}
	return report.Result(ctx, EntriesOf(objects), applier.Run(ctx, objects))
}

// Report gives changes the shape of the k8s module's result.
type Report struct {
	Task *task.Task
	// Hidden are the fields to remove from every object in the result.
	Hidden redact.HiddenFields
	// ContinueOnError puts the error of a change into its item, so that it does not fail the task.
	ContinueOnError bool
	// Atomic leaves the list of what was written out of the error, since the caller reports on the rollback.
	Atomic bool
	// Pruned are the deletions of a set's former members. They count as the task's changes, but get no item.
	Pruned apply.ChangeSet
}

// Result returns the task's result and its error. changes must have one change for each of ObjectsOf(entries), in the same order.
// A single item is merged into the result, and several are listed under result.results. The hidden fields are removed from changes.
func (r Report) Result(ctx context.Context, entries []Entry, changes apply.ChangeSet) (ansible.Result, error) {
	err := ctx.Err()
	if !r.ContinueOnError {
		err = changes.Err(ctx, r.Task.CheckMode || r.Atomic)
	}
	if r.Task.CheckMode {
		for i, definition := range ObjectsOf(entries) {
			dropGeneratedName(changes[i], definition)
		}
	}
	all := slices.Concat(changes, r.Pruned)
	for _, change := range all {
		if err != nil { // Ansible prints the whole result of a task that fails.
			change.Response, _ = redact.ForDiff(change.Response, nil)
		}
		hideFields(change, r.Hidden)
	}

	items := make([]ansible.Result, len(entries))
	remaining := changes
	for i, entry := range entries {
		own := remaining[:len(entry.Objects)]
		remaining = remaining[len(own):]
		switch {
		case entry.Filtered != "":
			items[i] = ansible.Result{"changed": false, "msg": entry.Filtered, "result": map[string]any{}}
		case entry.Selected:
			items[i] = r.selectionItem(ctx, own)
		default:
			items[i] = r.item(ctx, own[0])
		}
	}
	result := r.Task.ResultOf(all)
	switch {
	case len(items) != 1 || entries[0].AlwaysListed:
		result["result"] = map[string]any{"results": items}
	case len(r.Pruned) > 0:
		// The keys changed and diff must cover the pruned objects too.
		maps.Copy(items[0], result)
		result = items[0]
	default:
		maps.Copy(result, items[0])
	}
	return result, err
}

// dropGeneratedName removes from a dry run's change the name that was made from generateName, since a real run makes another.
// The server's response keeps it.
func dropGeneratedName(change *apply.Change, definition *unstructured.Unstructured) {
	if definition.GetName() != "" || definition.GetGenerateName() == "" {
		return
	}
	name := redact.HiddenFields{{"metadata", "name"}}
	change.Object = &unstructured.Unstructured{Object: name.Hide(change.Object.Object)}
	change.After = name.Hide(change.After)
}

// hideFields removes the hidden fields from a change. An update that altered only hidden fields then counts as unchanged,
// provided that managedFields, which records every write, is hidden too.
func hideFields(change *apply.Change, hidden redact.HiddenFields) {
	isUpdate := change.Before != nil && change.After != nil && change.Action != apply.RecreateAction
	differed := isUpdate && change.Changed && !reflect.DeepEqual(change.Before, change.After)
	if differed && hidden.Covers("metadata", "managedFields") && reflect.DeepEqual(hidden.Hide(change.Before), hidden.Hide(change.After)) {
		change.Changed = false
	}
	if hidden.Covers("kind") {
		// A diff tells a Secret by its kind.
		change.Before, change.After = redact.ForDiff(change.Before, change.After)
	}
	change.Before = hidden.Hide(change.Before)
	change.After = hidden.Hide(change.After)
	change.Response = hidden.Hide(change.Response)
}

// item returns the entry for one object's change in the task's result.
// For an object that state: patched did not find, it also adds a warning to the task.
func (r Report) item(ctx context.Context, change *apply.Change) ansible.Result {
	item := ansible.Result{"changed": change.Changed}
	switch {
	case change.Action == apply.NoAction:
		item["msg"] = change.Title() + " was not attempted, because of an earlier failure."
		return item
	case change.Err != nil && r.ContinueOnError:
		item["error"] = r.Task.DescribeError(change.Err)
	case change.Err != nil && change.Response == nil:
		item["msg"] = r.Task.Message(change.Err.Error())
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
		warning := fmt.Sprintf("resource 'kind=%s,name=%s' was not found but will not be created "+
			"as 'state' parameter has been set to 'patched'", change.Object.GetKind(), change.Object.GetName())
		notice.WarnFirst(ctx, "%s", warning)
		item["warnings"] = []string{warning}
		return item
	}
	if change.Filtered {
		item["msg"] = FilteredMessage(change.Object)
	}
	item["method"] = change.Action
	if change.WaitDuration != nil {
		item["duration"] = int(change.WaitDuration.Seconds())
	}
	if change.Before != nil && change.After != nil {
		maps.Copy(item, r.Task.ResultOfUpdate(change))
	}
	return item
}

// selectionItem returns one item for the deletion of all matches of a selector.
// Its result lists the server's responses, its duration is the sum of the waits, and its error is the last one.
func (r Report) selectionItem(ctx context.Context, changes apply.ChangeSet) ansible.Result {
	combined := ansible.Result{"changed": len(changes.Changed()) > 0, "method": apply.DeleteAction, "result": map[string]any{}}
	var responses []any
	totalDuration := 0
	for _, change := range changes {
		item := r.item(ctx, change)
		if change.Response != nil {
			responses = append(responses, item["result"])
			combined["result"] = responses
		}
		if duration, waited := item["duration"].(int); waited {
			totalDuration += duration
			combined["duration"] = totalDuration
		}
		if item["error"] != nil {
			combined["error"] = item["error"]
		}
	}
	return combined
}
