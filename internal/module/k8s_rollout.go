package module

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/ansible"
	"kubeplay/internal/apply"
	"kubeplay/internal/manifest"
	"kubeplay/internal/notice"
	"kubeplay/internal/parallel"
	"kubeplay/internal/query"
	"kubeplay/internal/ready"
	"kubeplay/internal/workload"
)

func init() {
	register("k8s_rollout", ansible.Rules{MutuallyExclusive: [][]string{{"name", "label_selectors"}}}, runK8sRollout)
}

type k8sRolloutOptions struct {
	clusterOptions
	nameOptions
	waitOptions

	LabelSelectors []string `option:"label_selectors"`
	State          string   `option:"state"`
}

var rolloutActions = map[string]workload.Action{"restarted": workload.Restart, "paused": workload.Pause, "resumed": workload.Resume}

const historiesAtOneTime = 8

func runK8sRollout(ctx context.Context, t *task, o *k8sRolloutOptions) (ansible.Result, error) {
	selection, err := o.selection()
	if err != nil {
		return nil, err
	}
	client, err := t.connect(ctx, o.clusterOptions)
	if err != nil {
		return nil, err
	}
	if selection.Resource, err = client.Resolve(ctx, o.APIVersion, o.Kind); err != nil {
		return nil, err
	}
	editor, action := workload.Editor{Client: client, Resource: selection.Resource, DryRun: t.CheckMode}, rolloutActions[o.State]
	if err := editor.CheckKind(action); err != nil {
		return nil, err
	}
	objects, err := o.matches(ctx, editor, selection)
	if err != nil {
		return nil, err
	}
	// All are checked first: after a task that stopped halfway, the next run would restart some of them again.
	for _, object := range objects {
		if err := action.Check(ctx, object); err != nil {
			return nil, err
		}
	}

	waiter := o.waiter(ctx, client, o.Strict && action != workload.Pause)
	var outcomes []apply.Outcome
	for _, object := range objects {
		after, changed, err := editor.Act(ctx, object, action)
		outcomes = append(outcomes, apply.Outcome{Before: object, After: after, Answer: after.Object, Changed: changed, Err: err})
		if err != nil {
			waiter = nil
			break
		}
	}
	if waiter != nil && !t.CheckMode {
		if action == workload.Pause {
			waiter.Goal.Rule = workload.JudgePause
		}
		awaitRollouts(ctx, waiter, editor, outcomes)
	}
	return t.rolloutResult(ctx, editor, outcomes), firstFailure(ctx, outcomes, t.CheckMode)
}

// selection never widens: a variable that is empty by mistake must not restart a whole namespace.
func (o *k8sRolloutOptions) selection() (query.Selection, error) {
	labels, err := manifest.ParseSelector(o.LabelSelectors)
	if err != nil {
		return query.Selection{}, err
	}
	s := query.Selection{Namespace: o.Namespace, Name: o.Name, Labels: labels.String()}
	switch {
	case o.Kind == "":
		return s, errors.New("kind is needed: Deployment, DaemonSet or StatefulSet")
	case s.Namespace == "":
		return s, errors.New("namespace is needed, and must not be empty")
	case s.Name == "" && s.Labels == "":
		return s, errors.New("name or label_selectors is needed, and must not be empty")
	}
	return s, nil
}

func (o *k8sRolloutOptions) matches(ctx context.Context, editor workload.Editor, s query.Selection) ([]*unstructured.Unstructured, error) {
	objects, err := query.List(ctx, editor.Client, s)
	switch {
	case err != nil || len(objects) > 0:
		return objects, err
	case s.Name != "":
		return nil, fmt.Errorf("%s %s/%s was not found (404 NotFound)", s.Resource.Kind, s.Namespace, s.Name)
	}
	nothing := fmt.Sprintf("No %s in the namespace %s matches %s", s.Resource.Kind, s.Namespace, s.Labels)
	if o.Strict {
		return nil, errors.New(nothing)
	}
	notice.Warn(ctx, "%s. Set strict to make this a failure.", nothing)
	return nil, nil
}

func awaitRollouts(ctx context.Context, waiter *ready.Waiter, editor workload.Editor, outcomes []apply.Outcome) {
	targets := make([]ready.Target, len(outcomes))
	for i, outcome := range outcomes {
		known := outcome.After
		targets[i] = ready.Target{Resource: editor.Resource, Namespace: known.GetNamespace(), Name: known.GetName(), Known: known}
	}
	for i, waited := range waiter.All(ctx, targets) {
		outcomes[i].Waited, outcomes[i].Err = &waited.Took, waited.Err
		if waited.Object != nil {
			outcomes[i].Answer = waited.Object.Object
		}
	}
}

func (t *task) rolloutResult(ctx context.Context, editor workload.Editor, outcomes []apply.Outcome) ansible.Result {
	items := make([]ansible.Result, len(outcomes))
	parallel.Each(len(outcomes), historiesAtOneTime, func(i int) { items[i] = rolloutItem(ctx, editor, &outcomes[i]) })
	changed := false
	var diffs []ansible.Diff
	for _, outcome := range outcomes {
		changed = changed || outcome.Changed
		if t.Diff && outcome.Changed {
			diffs = append(diffs, ansible.ObjectDiff(apply.Content(outcome.Before), apply.Content(outcome.After)).Titled(outcome.Title()))
		}
	}
	result := ansible.Result{"changed": changed, "rollouts": items}
	if len(diffs) > 0 {
		result["diff"] = diffs
	}
	return result
}

func rolloutItem(ctx context.Context, editor workload.Editor, outcome *apply.Outcome) ansible.Result {
	item := ansible.Result{"name": outcome.After.GetName(), "changed": outcome.Changed, "result": outcome.Answer, "revision": nil}
	if outcome.Waited != nil {
		item["duration"] = int(outcome.Waited.Seconds())
	}
	revisions, err := editor.Revisions(ctx, &unstructured.Unstructured{Object: outcome.Answer})
	// The write is done, and a failure here would invite a second restart.
	if err != nil {
		notice.Warn(ctx, "The history of %s could not be read: %v", outcome.Title(), err)
		return item
	}
	history := make([]map[string]any, len(revisions))
	for i, r := range revisions {
		history[i] = map[string]any{
			"revision": r.Number, "name": r.Name, "current": r.Current,
			"change_cause": r.Cause, "created": r.Created.UTC().Format(time.RFC3339), "images": r.Images,
		}
		if r.Current {
			item["revision"] = r.Number
		}
	}
	item["history"] = history
	return item
}
