package module

import (
	"context"
	"errors"
	"fmt"
	"math"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

	"kubeplay/internal/ansible"
	"kubeplay/internal/apply"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/query"
	"kubeplay/internal/workload"
)

func init() {
	register("k8s_scale", ansible.Rules{MutuallyExclusive: [][]string{{"resource_definition", "src"}}}, runK8sScale)
}

type k8sScaleOptions struct {
	clusterOptions
	nameOptions
	sourceOptions

	ContinueOnError bool     `option:"continue_on_error"`
	CurrentReplicas *int64   `option:"current_replicas"`
	LabelSelectors  []string `option:"label_selectors"`
	Replicas        int64    `option:"replicas"`
	ResourceVersion string   `option:"resource_version"`
	Wait            bool     `option:"wait"`
	WaitSleep       int64    `option:"wait_sleep"`
	WaitTimeout     int64    `option:"wait_timeout"`
}

func runK8sScale(ctx context.Context, t *task, o *k8sScaleOptions) (ansible.Result, error) {
	if o.Replicas < 0 || o.Replicas > math.MaxInt32 {
		return nil, fmt.Errorf("replicas is %d, and must be from 0 to %d", o.Replicas, math.MaxInt32)
	}
	pattern, err := o.pattern(ctx, t)
	if err != nil {
		return nil, err
	}
	selection, ignored, err := query.Select(pattern.GetNamespace(), pattern.GetName(), o.LabelSelectors, nil)
	if err != nil {
		return nil, err
	} else if ignored {
		notice.Warn(ctx, "label_selectors have no effect beside name.")
	}
	editor, err := t.editor(ctx, o.clusterOptions, pattern.GetAPIVersion(), pattern.GetKind())
	if err != nil {
		return nil, err
	}
	size := workload.Size{Replicas: o.Replicas, IfCount: o.CurrentReplicas, IfVersion: o.ResourceVersion, ContinueOnError: o.ContinueOnError}
	waiter := waitOptions{Wait: o.Wait, WaitSleep: o.WaitSleep, WaitTimeout: o.WaitTimeout}.waiter(ctx, editor.Client, o.Strict)
	changes, found, err := editor.Scale(ctx, selection, size, waiter)
	if err != nil {
		return nil, err
	}
	if err = ctx.Err(); !o.ContinueOnError || found <= 1 {
		err = changes.Err(ctx, t.CheckMode)
	}
	return o.result(t, editor, changes, found > 1), err
}

// pattern is the first definition alone: a file often holds a workload and then what goes with it.
func (o *k8sScaleOptions) pattern(ctx context.Context, t *task) (*unstructured.Unstructured, error) {
	defined, err := t.definitions(ctx, o.sourceOptions, o.defaults(), seconds(o.RequestTimeout))
	if err != nil {
		return nil, err
	}
	if len(defined) == 0 {
		return nil, errors.New("the definition holds no object to scale")
	}
	if defined[0].GetName() == "" && len(o.LabelSelectors) == 0 && (o.Definition != nil || o.hasSrc()) {
		if err := ansible.Tolerate(ctx, o.Strict, "The definition's metadata.name is empty", "scales a whole namespace"); err != nil {
			return nil, err
		}
	}
	if len(defined) > 1 {
		notice.Warn(ctx, "Only the first of the %d definitions is scaled: %s.", len(defined), apply.Title(defined[0]))
	}
	return defined[0], nil
}

func (o *k8sScaleOptions) result(t *task, editor workload.Editor, changes apply.ChangeSet, several bool) ansible.Result {
	// This is the result of a task that scaled nothing.
	result := t.orEmptyDiff(ansible.Result{"changed": false, "result": map[string]any{}})
	if o.Wait {
		result["duration"] = 0
	}
	items := make([]ansible.Result, len(changes))
	for i, change := range changes {
		if change.Action == apply.SkipAction {
			items[i] = ansible.Result{"changed": false}
			continue
		}
		items[i] = t.resultOfUpdate(change)
		result = items[i].With("result", change.Object.Object)
		if o.Wait && (!editor.IsJob() || !change.Changed) {
			result["duration"] = int(ptr.Deref(change.Waited, 0).Seconds())
		}
		if change.Err != nil && several {
			result["error"] = t.describe(change.Err)
		}
	}
	if several {
		return t.resultOf(changes).With("results", items)
	}
	return result
}
