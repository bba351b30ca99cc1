package k8s

import (
	"context"
	"fmt"
	"slices"

	"kubeplay/internal/ansible"
	"kubeplay/internal/apply"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/query"
	"kubeplay/internal/task"
	"kubeplay/internal/task/options"
)

var k8sRollbackModule = task.NewModule("k8s_rollback", ansible.Rules{
	Empty: slices.Concat(options.ClusterRules, k8sRollbackEmptyRules),
}, runK8sRollback)

var k8sRollbackEmptyRules = []ansible.EmptyRule{
	{
		Options: []string{"name", "label_selectors", "field_selectors"},
		Effect:  "rolls back a whole namespace",
		Null:    true,
		When:    options.NoneOf("name", "label_selectors", "field_selectors"),
	},
	{
		Options: []string{"label_selectors", "field_selectors"},
		Effect:  "rolls back objects that a selector would exclude",
		When:    options.NoneOf("name"),
	},
	{
		Options: []string{"namespace"},
		Effect:  "rolls back in every namespace",
		Null:    true,
		When:    options.NoneOf("name"),
	},
}

type k8sRollbackOptions struct {
	options.Cluster
	options.ObjectRef

	FieldSelectors []string `option:"field_selectors"`
	LabelSelectors []string `option:"label_selectors"`
	ToRevision     int64    `option:"to_revision"`
}

// runK8sRollback rolls the selected workloads back to the previous revision, or to to_revision.
func runK8sRollback(ctx context.Context, t *task.Task, o *k8sRollbackOptions) (ansible.Result, error) {
	if o.ToRevision < 0 {
		return nil, fmt.Errorf("to_revision is %d: give a revision's number, or leave it out for the previous one", o.ToRevision)
	}
	selection, ignored, err := query.Select(o.Namespace, o.Name, o.LabelSelectors, o.FieldSelectors)
	if err != nil {
		return nil, err
	}
	editor, err := newEditor(ctx, t, o.Cluster, o.ObjectRef)
	if err != nil {
		return nil, err
	}
	changes, patches, err := editor.RollBack(ctx, selection, o.ToRevision)
	if err != nil {
		return nil, err
	}
	// This warning comes after the rollback's own, because playbooks look for a missing history in the first warning.
	if ignored {
		notice.Warn(ctx, selectorsIgnoredWarning)
	}
	items := []ansible.Result{}
	for _, change := range changes.Where(func(c *apply.Change) bool { return c.Err == nil }) {
		item := ansible.Result{"changed": change.Changed}
		if change.Action != apply.SkipAction {
			item["resources"] = change.Object.Object
		}
		if patch := patches[change]; patch != nil {
			item["method"] = change.Action
			item["body"] = patch
		}
		items = append(items, item)
	}
	return t.ResultOf(changes).With("rollback_info", items), changes.Err(ctx, t.CheckMode)
}
