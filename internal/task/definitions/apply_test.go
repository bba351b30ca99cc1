package definitions

import (
	"encoding/json"
	"errors"
	"slices"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/apply"
	"kubeplay/internal/redact"
	"kubeplay/internal/task"
)

func TestReportResult(t *testing.T) {
	object := &unstructured.Unstructured{Object: map[string]any{"kind": "Pod", "metadata": map[string]any{"name": "a"}}}
	one := []*unstructured.Unstructured{object}
	response := map[string]any{"kind": "Pod"}
	created := &apply.Change{Object: object, Action: apply.CreateAction, Changed: true, After: response, Response: response}
	deleted := &apply.Change{Object: object, Action: apply.DeleteAction, Changed: true, Response: response, WaitDuration: new(time.Second)}
	failed := &apply.Change{Object: object, Action: apply.CreateAction, Err: errors.New("denied")}
	const createdItem = `{"changed":true,"method":"create","result":{"kind":"Pod"}}`
	for name, c := range map[string]struct {
		entries         []Entry
		changes         apply.ChangeSet
		continueOnError bool
		want, wantError string
	}{
		"one item is the result": {entries: EntriesOf(one), changes: apply.ChangeSet{created}, want: createdItem},
		"one item that is always listed": {
			entries: []Entry{{Objects: one, AlwaysListed: true}},
			changes: apply.ChangeSet{created},
			want:    `{"changed":true,"result":{"results":[` + createdItem + `]}}`,
		},
		"a filtered definition has no change": {
			entries: []Entry{{Filtered: "left out"}, {Objects: one}},
			changes: apply.ChangeSet{created},
			want:    `{"changed":true,"result":{"results":[{"changed":false,"msg":"left out","result":{}},` + createdItem + `]}}`,
		},
		"a selector's matches are one item": {
			entries: []Entry{{Objects: slices.Concat(one, one), Selected: true}},
			changes: apply.ChangeSet{deleted, deleted},
			want:    `{"changed":true,"duration":2,"method":"delete","result":[{"kind":"Pod"},{"kind":"Pod"}]}`,
		},
		"a failure": {
			entries:   EntriesOf(one),
			changes:   apply.ChangeSet{failed},
			want:      `{"changed":false,"msg":"denied"}`,
			wantError: "denied",
		},
		"a failure with continue_on_error": {
			entries:         EntriesOf(one),
			changes:         apply.ChangeSet{failed},
			continueOnError: true,
			want:            `{"changed":false,"error":{"msg":"denied"},"result":{}}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			result, err := Report{Task: &task.Task{}, ContinueOnError: c.continueOnError}.Result(t.Context(), c.entries, c.changes)
			checkError(t, err, c.wantError)
			if got, err := json.Marshal(result); err != nil || string(got) != c.want {
				t.Errorf("got %s, %v; want %s", got, err, c.want)
			}
		})
	}
}

func TestHideFields(t *testing.T) {
	version := func(value string) map[string]any {
		return map[string]any{"data": value, "metadata": map[string]any{"name": "a", "managedFields": []any{"same"}}}
	}
	for name, c := range map[string]struct {
		hidden      []string
		action      apply.Action
		wantChanged bool
	}{
		"the field and managedFields": {hidden: []string{"data", "metadata.managedFields"}, action: apply.UpdateAction},
		"the field alone":             {hidden: []string{"data"}, action: apply.UpdateAction, wantChanged: true},
		"managedFields alone":         {hidden: []string{"metadata.managedFields"}, action: apply.UpdateAction, wantChanged: true},
		"a recreated object": {
			hidden:      []string{"data", "metadata.managedFields"},
			action:      apply.RecreateAction,
			wantChanged: true,
		},
	} {
		hidden, err := redact.ParseHiddenFields(c.hidden)
		if err != nil {
			t.Fatal(err)
		}
		change := &apply.Change{Action: c.action, Changed: true, Before: version("1"), After: version("2")}
		hideFields(change, hidden)
		if change.Changed != c.wantChanged {
			t.Errorf("%s: got changed %v", name, change.Changed)
		}
	}
}
