package module

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/ansible"
	"kubeplay/internal/apply"
	"kubeplay/internal/manifest"
	"kubeplay/internal/notice"
	"kubeplay/internal/query"
	"kubeplay/internal/workload"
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
	client, err := t.connect(ctx, o.clusterOptions)
	if err != nil {
		return nil, err
	}
	editor := workload.Editor{Client: client, DryRun: t.CheckMode}
	if editor.Resource, err = client.Resolve(ctx, o.APIVersion, o.Kind); err != nil {
		return nil, err
	}
	objects, err := o.matches(ctx, editor)
	if err != nil {
		return nil, err
	}
	// All are planned first, so that a revision which one match lacks stops the task before any write.
	plans := make([]workload.Rollback, len(objects))
	for i, object := range objects {
		if plans[i], err = editor.PlanRollback(ctx, object, o.ToRevision); err != nil {
			return nil, err
		}
		if plans[i].NoHistory {
			notice.Warn(ctx, "No rollout history found for %s.", apply.Title(object))
		}
	}
	// Playbooks look for the missing history in the first warning.
	if o.Name != "" && len(o.LabelSelectors)+len(o.FieldSelectors) > 0 {
		notice.Warn(ctx, "label_selectors and field_selectors have no effect beside name.")
	}
	return t.rollBack(ctx, editor, plans)
}

func (o *k8sRollbackOptions) matches(ctx context.Context, editor workload.Editor) ([]*unstructured.Unstructured, error) {
	s := query.Selection{Resource: editor.Resource, Namespace: o.Namespace, Name: o.Name}
	if o.Name == "" {
		labels, err := manifest.ParseSelector(o.LabelSelectors)
		if err != nil {
			return nil, err
		}
		fields := slices.DeleteFunc(slices.Clone(o.FieldSelectors), func(selector string) bool { return strings.TrimSpace(selector) == "" })
		s.Labels, s.Fields = labels.String(), strings.Join(fields, ",")
	}
	switch nowhere := s.Namespace == "" && s.Resource.Namespaced; {
	case nowhere && s.Name != "":
		notice.Warn(ctx, "name finds no %s without namespace.", s.Resource.Kind)
		return nil, nil
	case nowhere && s.Labels+s.Fields == "":
		return nil, fmt.Errorf("This would roll back every %s in the cluster: set name, namespace or a selector", s.Resource.Kind)
	}
	return query.List(ctx, editor.Client, s)
}

func (t *task) rollBack(ctx context.Context, editor workload.Editor, plans []workload.Rollback) (ansible.Result, error) {
	items, changed := []ansible.Result{}, false
	var outcomes []apply.Outcome
	var diffs []ansible.Diff
	for _, plan := range plans {
		done, err := editor.RollBack(ctx, plan)
		outcomes = append(outcomes, apply.Outcome{Wanted: plan.Object, Changed: done.Changed, Err: err})
		if err != nil {
			break
		}
		item := ansible.Result{"changed": done.Changed}
		if !plan.NoHistory {
			item["resources"] = done.Object.Object
		}
		if done.Patch != nil {
			item["method"], item["body"] = "patch", done.Patch
		}
		if t.Diff && done.Changed {
			diffs = append(diffs, ansible.ObjectDiff(apply.Content(plan.Object), apply.Content(done.Object)).Titled(apply.Title(plan.Object)))
		}
		items, changed = append(items, item), changed || done.Changed
	}
	result := ansible.Result{"changed": changed, "rollback_info": items}
	if len(diffs) > 0 {
		result["diff"] = diffs
	}
	return result, firstFailure(ctx, outcomes, t.CheckMode)
}
