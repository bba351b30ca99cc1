package k8s

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

	"kubeplay/internal/ansible"
	"kubeplay/internal/apply"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/cluster"
	"kubeplay/internal/query"
	"kubeplay/internal/task"
	"kubeplay/internal/task/definitions"
	"kubeplay/internal/task/options"
	"kubeplay/internal/workload"
)

var k8sScaleModule = task.NewModule("k8s_scale", ansible.Rules{
	MutuallyExclusive: [][]string{{"resource_definition", "src"}},
	Empty:             slices.Concat(options.ClusterRules, k8sScaleEmptyRules),
}, runK8sScale)

// k8sScaleEmptyRules cover a task without a definition. A definition may name its object, so k8sScaleOptions.selection checks the rest.
var k8sScaleEmptyRules = []ansible.EmptyRule{
	{
		Options: []string{"name", "resource_definition", "src"},
		Effect:  "scales a whole namespace",
		Null:    true,
		When:    options.NoneOf("name", "resource_definition", "src", "label_selectors"),
	},
	{
		Options: []string{"label_selectors"},
		Effect:  "scales objects that a selector would exclude",
		Null:    true,
		When:    options.NoneOf("name", "resource_definition", "src"),
	},
	{
		Options: []string{"resource_version"},
		Effect:  "scales whatever version there is",
	},
}

type k8sScaleOptions struct {
	options.Cluster
	options.ObjectRef
	definitions.Source

	ContinueOnError bool     `option:"continue_on_error"`
	CurrentReplicas *int64   `option:"current_replicas"`
	LabelSelectors  []string `option:"label_selectors"`
	Replicas        int64    `option:"replicas"`
	ResourceVersion string   `option:"resource_version"`
	Wait            bool     `option:"wait"`
	WaitSleep       int64    `option:"wait_sleep"`
	WaitTimeout     int64    `option:"wait_timeout"`
}

// runK8sScale sets the number of replicas of the workloads that the task defines or selects.
func runK8sScale(ctx context.Context, t *task.Task, o *k8sScaleOptions) (ansible.Result, error) {
	if o.Replicas < 0 || o.Replicas > math.MaxInt32 {
		return nil, fmt.Errorf("replicas is %d, and must be from 0 to %d", o.Replicas, math.MaxInt32)
	}
	objects, err := definitions.NewLoader(t, o.Source, options.Seconds(o.RequestTimeout)).Load(ctx, o.Defaults())
	if err != nil {
		return nil, err
	}
	if len(objects) == 0 {
		return nil, errors.New("the definition holds no object to scale")
	}
	client, err := o.Connect(ctx, t)
	if err != nil {
		return nil, err
	}
	targets, err := o.findTargets(ctx, t, client, objects)
	if err != nil {
		return nil, err
	}
	size := workload.Size{
		Replicas:        o.Replicas,
		IfCount:         o.CurrentReplicas,
		IfVersion:       o.ResourceVersion,
		ContinueOnError: o.ContinueOnError,
	}
	waiting := options.Waiting{Wait: o.Wait, WaitSleep: o.WaitSleep, WaitTimeout: o.WaitTimeout}
	changes := workload.Scale(ctx, targets, size, waiting.Waiter(ctx, client, o.Strict))
	err = ctx.Err()
	if !o.ContinueOnError || len(targets) <= 1 {
		err = changes.Err(ctx, t.CheckMode)
	}
	return o.result(t, targets, changes), err
}

// findTargets returns the live objects for all definitions, each once. It runs first, so a missing one stops the task before any write.
//
// A kind that cannot be scaled is skipped if another can, because a file often holds a workload and its Service.
// A Job that follows a workload is skipped too: its parallelism is not a count of replicas, and lowering it kills its pods.
func (o *k8sScaleOptions) findTargets(
	ctx context.Context, t *task.Task, client *cluster.Client, objects []*unstructured.Unstructured,
) (targets []workload.Scalable, err error) {
	editors := make([]workload.Editor, len(objects))
	finders := make([]func() ([]workload.Scalable, error), len(objects))
	for i, object := range objects {
		find := func(ctx context.Context, resource cluster.Resource) ([]workload.Scalable, error) {
			selection, err := o.selection(ctx, t, object)
			if err != nil {
				return nil, err
			}
			return workload.Editor{Client: client, Resource: resource, DryRun: t.CheckMode}.FindScalable(ctx, selection)
		}
		editors[i].Resource, finders[i], err = cluster.ResolveAndRead(ctx, client, object.GetAPIVersion(), object.GetKind(), find)
		if err != nil {
			return nil, err
		}
	}
	anyScales := slices.ContainsFunc(editors, workload.Editor.CanScale)
	hasReplicas := slices.ContainsFunc(editors, func(e workload.Editor) bool { return e.CanScale() && !e.IsJob() })
	seen := map[string]bool{}
	for i, find := range finders {
		isUnscalable := anyScales && !editors[i].CanScale()
		isJobAfterWorkload := hasReplicas && editors[i].IsJob() && !editors[0].IsJob()
		if isUnscalable || isJobAfterWorkload {
			continue
		}
		found, err := find()
		if err != nil {
			return nil, err
		}
		for _, target := range found {
			id := target.Resource.Group + " " + apply.Title(target.Object)
			if !seen[id] {
				targets = append(targets, target)
			}
			seen[id] = true
		}
	}
	return targets, nil
}

// selection returns the live objects that one definition stands for. If it has no name, any empty value that would widen it is an error.
func (o *k8sScaleOptions) selection(ctx context.Context, t *task.Task, object *unstructured.Unstructured) (query.Selection, error) {
	selection, ignored, err := query.Select(object.GetNamespace(), object.GetName(), o.LabelSelectors, nil)
	switch {
	case err != nil:
		return selection, err
	case ignored:
		notice.Warn(ctx, "label_selectors have no effect with name.")
	case selection.Name != "":
	case selection.Labels == "" && (o.Definition != nil || o.HasSrc()):
		return selection, ansible.EmptyError("The definition's metadata.name is empty", "scales a whole namespace")
	case selection.Labels != "" && options.CheckSelectors(o.LabelSelectors) != nil:
		return selection, ansible.EmptyError("An item of label_selectors is empty", "scales objects that a selector would exclude")
	case selection.Labels != "" && selection.Namespace == "" && (t.ArgIsEmpty("namespace") || t.ArgIsNull("namespace")):
		return selection, ansible.EmptyError("namespace is empty", "scales in every namespace")
	}
	return selection, nil
}

// result returns the result for the changes, of which there is one for each target.
// Several targets are listed under results, while a single one's keys are the result's own.
func (o *k8sScaleOptions) result(t *task.Task, targets []workload.Scalable, changes apply.ChangeSet) ansible.Result {
	several := len(targets) > 1
	// single stays as it is if nothing was scaled.
	single := t.EnsureDiff(ansible.Result{"changed": false, "result": map[string]any{}})
	if o.Wait {
		single["duration"] = 0
	}
	items := make([]ansible.Result, len(changes))
	for i, change := range changes {
		if change.Action == apply.SkipAction {
			items[i] = ansible.Result{"changed": false}
			continue
		}
		item := t.ResultOfUpdate(change).With("result", change.Object.Object)
		if o.Wait && (!targets[i].IsJob() || !change.Changed) {
			item["duration"] = int(ptr.Deref(change.WaitDuration, 0).Seconds())
		}
		if change.Err != nil && several {
			item["error"] = t.DescribeError(change.Err)
		}
		items[i] = item
		single = item
	}
	if several {
		return t.ResultOf(changes).With("results", items)
	}
	t.ListChanges(changes)
	return single
}
