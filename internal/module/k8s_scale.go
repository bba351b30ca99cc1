package module

import (
	"context"
	"errors"
	"fmt"
	"math"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/ansible"
	"kubeplay/internal/apply"
	"kubeplay/internal/cluster"
	"kubeplay/internal/manifest"
	"kubeplay/internal/notice"
	"kubeplay/internal/query"
	"kubeplay/internal/ready"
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

// scaling is one object's part in the task.
type scaling struct {
	workload.Scaled

	waited int
	err    error
}

func runK8sScale(ctx context.Context, t *task, o *k8sScaleOptions) (ansible.Result, error) {
	if o.Replicas < 0 || o.Replicas > math.MaxInt32 {
		return nil, fmt.Errorf("replicas is %d, and must be from 0 to %d", o.Replicas, math.MaxInt32)
	}
	pattern, err := o.pattern(ctx, t)
	if err != nil {
		return nil, err
	}
	client, err := t.connect(ctx, o.clusterOptions)
	if err != nil {
		return nil, err
	}
	editor := workload.Editor{Client: client, DryRun: t.CheckMode}
	if editor.Resource, err = client.Resolve(ctx, pattern.GetAPIVersion(), pattern.GetKind()); err != nil {
		return nil, err
	}
	if err := editor.CheckScalable(); err != nil {
		return nil, err
	}
	objects, err := o.matches(ctx, client, editor.Resource, pattern)
	if err != nil {
		return nil, err
	}

	size := workload.Size{Replicas: o.Replicas, IfCount: o.CurrentReplicas, IfVersion: o.ResourceVersion}
	goesOn := o.ContinueOnError && len(objects) > 1
	var all []*scaling
	for _, object := range objects {
		scaled, err := editor.Scale(ctx, object, size)
		all = append(all, &scaling{Scaled: scaled, err: err})
		if err != nil && (!goesOn || ctx.Err() != nil) {
			break
		}
	}
	if o.Wait && !t.CheckMode && !editor.IsJob() {
		o.await(ctx, editor, all)
	}

	result := o.result(ctx, t, editor, all, len(objects) > 1)
	if goesOn {
		return result, ctx.Err()
	}
	outcomes := make([]apply.Outcome, len(all))
	for i, s := range all {
		outcomes[i] = apply.Outcome{Wanted: s.Object, Changed: s.Changed, Err: s.err}
	}
	return result, firstFailure(ctx, outcomes, t.CheckMode)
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
	if defined[0].GetName() == "" && len(o.LabelSelectors) == 0 && (o.Definition != nil || o.Src != "") {
		if err := ansible.Tolerate(ctx, o.Strict, "The definition's metadata.name is empty", "scales a whole namespace"); err != nil {
			return nil, err
		}
	}
	if len(defined) > 1 {
		notice.Warn(ctx, "Only the first of the %d definitions is scaled: %s.", len(defined), apply.Title(defined[0]))
	}
	return defined[0], nil
}

func (o *k8sScaleOptions) matches(ctx context.Context, client *cluster.Client, resource cluster.Resource, pattern *unstructured.Unstructured) ([]*unstructured.Unstructured, error) {
	labels, err := manifest.ParseSelector(o.LabelSelectors)
	if err != nil {
		return nil, err
	}
	s := query.Selection{Resource: resource, Namespace: pattern.GetNamespace(), Name: pattern.GetName(), Labels: labels.String()}
	if s.Name != "" && s.Labels != "" {
		notice.Warn(ctx, "label_selectors have no effect beside name.")
		s.Labels = ""
	}
	switch nowhere := s.Namespace == "" && resource.Namespaced; {
	case nowhere && s.Name != "":
		return nil, apply.Failure("retrieve requested", apply.Title(pattern), errors.New("name needs namespace beside it"), "")
	case nowhere && s.Labels == "":
		return nil, fmt.Errorf("This would scale every %s in the cluster: set name, namespace or label_selectors", resource.Kind)
	}
	objects, err := query.List(ctx, client, s)
	if err == nil && len(objects) == 0 && s.Name != "" {
		err = errors.New("it was not found (404 NotFound)")
	}
	if err != nil {
		return nil, apply.Failure("retrieve requested", apply.Title(pattern), err, "")
	}
	return objects, nil
}

func (o *k8sScaleOptions) await(ctx context.Context, editor workload.Editor, all []*scaling) {
	var awaited []*scaling
	var targets []ready.Target
	for _, s := range all {
		if s.Changed && s.err == nil {
			awaited = append(awaited, s)
			targets = append(targets, ready.Target{Resource: editor.Resource, Namespace: s.Object.GetNamespace(), Name: s.Object.GetName(), Known: s.Object})
		}
	}
	waiter := waitOptions{Wait: true, WaitSleep: o.WaitSleep, WaitTimeout: o.WaitTimeout}.waiter(ctx, editor.Client, o.Strict)
	for i, outcome := range waiter.Scaled(ctx, targets) {
		s := awaited[i]
		s.waited = int(outcome.Took.Seconds())
		if outcome.Object != nil {
			s.Object = outcome.Object
		}
		if outcome.Err != nil {
			s.err = fmt.Errorf("Resource scaling timed out or failed: %w", outcome.Err)
		}
	}
}

func (o *k8sScaleOptions) result(ctx context.Context, t *task, editor workload.Editor, all []*scaling, several bool) ansible.Result {
	counted := func(count int64) map[string]any {
		return map[string]any{"spec": map[string]any{editor.CountField(): count}}
	}
	// The result of a task with one object or none.
	result := ansible.Result{"changed": false, "result": map[string]any{}}
	if o.Wait {
		result["duration"] = 0
	}
	items, changed := make([]ansible.Result, len(all)), false
	var diffs []ansible.Diff
	for i, s := range all {
		items[i], changed = ansible.Result{"changed": s.Changed}, changed || s.Changed
		if s.Unmet != "" {
			notice.Warn(ctx, "%s was not scaled: %s.", apply.Title(s.Object), s.Unmet)
			continue
		}
		items[i]["result"] = s.Object.Object
		if o.Wait && (!editor.IsJob() || !s.Changed) {
			items[i]["duration"] = s.waited
		}
		if s.err != nil && several {
			items[i]["error"] = t.describe(s.err)
		}
		if t.Diff && s.Changed {
			diff := ansible.ObjectDiff(counted(s.From), counted(o.Replicas))
			items[i]["diff"], diffs = diff, append(diffs, diff.Titled(apply.Title(s.Object)))
		}
		result = items[i]
	}
	if several {
		result = ansible.Result{"changed": changed, "results": items}
		if len(diffs) > 0 {
			result["diff"] = diffs
		}
	}
	return result
}
