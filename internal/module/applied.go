package module

import (
	"context"
	"fmt"
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/ansible"
	"kubeplay/internal/apply"
	"kubeplay/internal/manifest"
	"kubeplay/internal/notice"
)

// entry is what one item of a result stands for: an object, a selector's matches, or a definition that was left out.
type entry struct {
	objects  []*unstructured.Unstructured
	selected bool
	filtered string
}

func entriesOf(objects []*unstructured.Unstructured) []entry {
	entries := make([]entry, len(objects))
	for i := range objects {
		entries[i] = entry{objects: objects[i : i+1]}
	}
	return entries
}

// applyEntries runs the applier, and gives its outcomes the shape of the k8s module's result.
func (t *task) applyEntries(ctx context.Context, applier *apply.Applier, entries []entry, hidden manifest.HiddenFields) (ansible.Result, error) {
	var objects []*unstructured.Unstructured
	for _, e := range entries {
		objects = append(objects, e.objects...)
	}
	outcomes := applier.Run(ctx, objects)

	r := report{task: t, hidden: hidden, subresource: applier.Subresource, continueOnError: applier.ContinueOnError}
	items, changed, remaining := make([]ansible.Result, len(entries)), false, outcomes
	for i, e := range entries {
		own := remaining[:len(e.objects)]
		remaining = remaining[len(own):]
		switch {
		case e.filtered != "":
			items[i] = ansible.Result{"changed": false, "msg": e.filtered, "result": map[string]any{}}
		case e.selected:
			items[i] = r.selection(ctx, own)
		default:
			items[i] = r.item(ctx, &own[0])
		}
		changed = changed || items[i]["changed"] == true
	}
	result := ansible.Result{"changed": changed, "result": map[string]any{"results": items}}
	if len(items) == 1 {
		result = items[0]
	}
	if _, isOneUpdate := result["diff"]; !isOneUpdate && len(r.diffs) > 0 {
		result["diff"] = r.diffs
	}
	if applier.ContinueOnError {
		return result, ctx.Err()
	}
	return result, firstFailure(ctx, outcomes, t.CheckMode)
}

type report struct {
	*task

	hidden          manifest.HiddenFields
	subresource     apply.Subresource
	continueOnError bool
	diffs           []ansible.Diff
}

func (r *report) item(ctx context.Context, outcome *apply.Outcome) ansible.Result {
	item := ansible.Result{"changed": r.changed(outcome)}
	if !outcome.Attempted {
		item["msg"] = outcome.Title() + " was not attempted, because of an earlier failure."
		return item
	}
	if outcome.Err != nil && r.continueOnError {
		item["error"] = r.describe(outcome.Err)
	}
	if outcome.Err != nil && outcome.Answer == nil && !r.continueOnError {
		item["msg"] = r.message(outcome.Err.Error())
		return item
	}
	item["result"] = map[string]any{}
	if outcome.Err != nil && outcome.Answer == nil {
		return item
	}
	if outcome.Answer != nil {
		item["result"] = r.hidden.Hide(outcome.Answer)
	}
	if outcome.Method == "" {
		warning := fmt.Sprintf("resource 'kind=%s,name=%s' was not found, and state: patched does not create it.", outcome.Wanted.GetKind(), outcome.Wanted.GetName())
		notice.Warn(ctx, "%s", warning)
		item["warnings"] = []string{warning}
		return item
	}
	item["method"] = outcome.Method
	if outcome.Waited != nil {
		item["duration"] = int(outcome.Waited.Seconds())
	}
	if r.Diff && item["changed"] == true {
		diff := ansible.ObjectDiff(r.visible(outcome.Before), r.visible(outcome.Written()))
		r.diffs = append(r.diffs, diff.Titled(outcome.Title()))
		if outcome.Before != nil && outcome.After != nil {
			item["diff"] = diff
		}
	}
	return item
}

// selection folds the deletion of a selector's matches into one item, whose result is a list.
func (r *report) selection(ctx context.Context, outcomes []apply.Outcome) ansible.Result {
	folded := ansible.Result{"changed": false, "method": "delete", "result": map[string]any{}}
	var answers []any
	duration := 0
	for i := range outcomes {
		item := r.item(ctx, &outcomes[i])
		if item["changed"] == true {
			folded["changed"] = true
		}
		if outcomes[i].Answer != nil {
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

// changed is false for a write that altered hidden fields alone.
func (r *report) changed(outcome *apply.Outcome) bool {
	if !outcome.Changed || outcome.Before == nil || outcome.After == nil || outcome.Method == "recreate" {
		return outcome.Changed
	}
	ownersOnly := reflect.DeepEqual(r.subresource.Content(outcome.Before), r.subresource.Content(outcome.Written()))
	return ownersOnly || !reflect.DeepEqual(r.visible(outcome.Before), r.visible(outcome.Written()))
}

func (r *report) visible(object *unstructured.Unstructured) map[string]any {
	if object == nil {
		return nil
	}
	return r.hidden.Hide(r.subresource.Content(object))
}

// namedInMessages bounds a list of objects in a message. The result has them all.
const namedInMessages = 10

// firstFailure also says which other objects failed, and which were written.
func firstFailure(ctx context.Context, outcomes []apply.Outcome, checkMode bool) error {
	var first error
	var failed, written []string
	for i := range outcomes {
		switch outcome := &outcomes[i]; {
		case outcome.Err != nil && first == nil:
			first = outcome.Err
		case outcome.Err != nil:
			failed = append(failed, outcome.Title())
		case outcome.Changed && !checkMode:
			written = append(written, outcome.Title())
		}
	}
	if first == nil {
		return ctx.Err()
	}
	return fmt.Errorf("%w%s%s", first, listed("Also failed", failed), listed("Already written", written))
}

func listed(heading string, names []string) string {
	if len(names) == 0 {
		return ""
	}
	if more := len(names) - namedInMessages; more > 0 {
		names = append(names[:namedInMessages:namedInMessages], fmt.Sprintf("and %d more", more))
	}
	return "\n" + heading + ": " + strings.Join(names, ", ")
}
