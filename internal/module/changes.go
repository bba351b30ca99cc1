package module

import (
	"context"
	"fmt"

	"kubeplay/internal/ansible"
	"kubeplay/internal/apply"
	"kubeplay/internal/cluster"
)

// resultOf returns the keys changed and diff for a change set.
func (t *task) resultOf(changes apply.ChangeSet) ansible.Result {
	result := ansible.Result{"changed": false}
	for _, change := range changes.Changed() {
		t.addChange(result, change.Title(), change.Before, change.After)
	}
	return result
}

// addChange marks a result as changed, and adds to its list of diffs.
func (t *task) addChange(result ansible.Result, title string, before, after map[string]any) {
	result["changed"] = true
	if t.Diff {
		diffs, _ := result["diff"].([]ansible.Diff)
		result["diff"] = append(diffs, ansible.ObjectDiff(title, before, after))
	}
}

// resultOfOne is resultOf for a module that changes one thing, and whose diff is no list.
func (t *task) resultOfOne(changed bool, title string, before, after map[string]any) ansible.Result {
	result := ansible.Result{"changed": changed}
	if changed && t.Diff {
		result["diff"] = ansible.ObjectDiff(title, before, after)
	}
	return result
}

// resultOfUpdate is resultOfOne for an object that existed. Playbooks read its diff even if nothing changed.
func (t *task) resultOfUpdate(change *apply.Change) ansible.Result {
	return t.orEmptyDiff(t.resultOfOne(change.Changed, "", change.Before, change.After))
}

func (t *task) orEmptyDiff(result ansible.Result) ansible.Result {
	if t.Diff && result["diff"] == nil {
		result["diff"] = map[string]any{}
	}
	return result
}

// prune carries a plan out, and returns the changes that it made, also beside an error.
func (t *task) prune(ctx context.Context, client *cluster.Client, plan apply.ChangeSet) (apply.ChangeSet, error) {
	done, err := plan.CarryOut(ctx, client, t.CheckMode)
	if err != nil {
		err = fmt.Errorf("%w%s", err, done.Listed("Already pruned"))
	}
	return done, err
}

// summary has one short entry for each object that changed. With actions, each says what became of its object.
func summary(changes apply.ChangeSet, actions bool) []map[string]any {
	entries := []map[string]any{}
	for _, c := range changes.Changed() {
		entry := map[string]any{
			"apiVersion": c.Object.GetAPIVersion(), "kind": c.Object.GetKind(), "namespace": c.Object.GetNamespace(), "name": c.Object.GetName(),
		}
		if actions {
			entry["action"] = c.Effect()
		}
		entries = append(entries, entry)
	}
	return entries
}
