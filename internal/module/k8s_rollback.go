package module

import (
	"context"
	"fmt"

	"kubeplay/internal/ansible"
	"kubeplay/internal/apply"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/query"
)

func init() { register("k8s_rollback", ansible.Rules{}, runK8sRollback) }

type k8sRollbackOptions struct {
	clusterOptions
	nameOptions

	FieldSelectors []string `option:"field_selectors"`
	LabelSelectors []string `option:"label_selectors"`
	ToRevision     int64    `option:"to_revision"`
}

func runK8sRollback(ctx context.Context, t *task, o *k8sRollbackOptions) (ansible.Result, error) {
	if o.ToRevision < 0 {
		return nil, fmt.Errorf("to_revision is %d: give a revision's number, or leave it out for the previous one", o.ToRevision)
	}
	selection, ignored, err := query.Select(o.Namespace, o.Name, o.LabelSelectors, o.FieldSelectors)
	if err != nil {
		return nil, err
	}
	editor, err := t.editor(ctx, o.clusterOptions, o.APIVersion, o.Kind)
	if err != nil {
		return nil, err
	}
	changes, patches, err := editor.RollBack(ctx, selection, o.ToRevision)
	if err != nil {
		return nil, err
	}
	// Playbooks look for a missing history in the first warning.
	if ignored {
		notice.Warn(ctx, selectorsBesideName)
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
	return t.resultOf(changes).With("rollback_info", items), changes.Err(ctx, t.CheckMode)
}
