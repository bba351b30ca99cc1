package k8s

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kubeplay/internal/ansible"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/node"
	"kubeplay/internal/task"
	"kubeplay/internal/task/options"
)

var k8sTaintModule = task.NewModule("k8s_taint", ansible.Rules{
	Empty: slices.Concat(options.ClusterRules, k8sTaintEmptyRules),
}, runK8sTaint)

var k8sTaintEmptyRules = []ansible.EmptyRule{
	// taints is required, so an empty list is the only way to ask for a node with no taints.
	{
		Options: []string{"taints"},
		Effect:  "removes all of the node's taints",
		Outcome: ansible.Warn,
		When:    func(v ansible.Values) bool { return v["state"] == "present" && v.Any("replace") },
	},
}

type k8sTaintOptions struct {
	options.Cluster

	Name    string           `option:"name"`
	Replace bool             `option:"replace"`
	State   string           `option:"state"`
	Taints  []map[string]any `option:"taints"`
}

// runK8sTaint adds taints to a node, or removes them.
func runK8sTaint(ctx context.Context, t *task.Task, o *k8sTaintOptions) (ansible.Result, error) {
	taints := make([]corev1.Taint, len(o.Taints))
	for i, given := range o.Taints {
		var err error
		taints[i], err = parseTaint(given, o.State == "present")
		if err != nil {
			return nil, fmt.Errorf("taints[%d]: %w", i, err)
		}
		if given["effect"] == "" {
			return nil, ansible.EmptyError(fmt.Sprintf("taints[%d].effect is empty", i), "removes every taint of that key")
		}
	}
	client, err := o.Connect(ctx, t)
	if err != nil {
		return nil, err
	}
	target := node.Node{Client: client, Name: o.Name, DryRun: t.CheckMode}
	var change node.Change
	if o.State == "present" {
		change, err = target.Taint(ctx, taints, o.Replace)
	} else {
		if o.Replace {
			notice.Warn(ctx, "replace has no effect with state: absent.")
		}
		change, err = target.Untaint(ctx, taints)
	}
	if apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("Node '%s' has not been found.", o.Name)
	}
	if err != nil {
		return nil, err
	}
	if change.Changed() {
		t.ListChange(task.Update, task.Named("v1", "Node", "", o.Name), listTaints(change.Before), listTaints(change.After))
	}
	result := t.ResultOfOne(change.Changed(), "Node "+o.Name, listTaints(change.Before), listTaints(change.After))
	result["result"], err = node.SnakeCase(change.After)
	return result, err
}

// parseTaint parses one item of taints. It rejects an unknown field, because a misspelled effect would widen a removal to the whole key.
func parseTaint(given map[string]any, needsEffect bool) (taint corev1.Taint, err error) {
	for name, value := range given {
		text, isText := value.(string)
		switch {
		case value == nil:
		case !isText:
			return taint, fmt.Errorf("%s must be a string: put %v in quotes", name, value)
		case name == "key":
			taint.Key = text
		case name == "value":
			taint.Value = text
		case name == "effect":
			taint.Effect = corev1.TaintEffect(text)
		case name == "timeAdded", name == "time_added":
			added, err := time.Parse(time.RFC3339, text)
			if err != nil {
				return taint, fmt.Errorf("%s must be a time such as 2025-01-31T12:00:00Z, got: %s", name, text)
			}
			taint.TimeAdded = &metav1.Time{Time: added.Truncate(time.Second)}
		default:
			return taint, fmt.Errorf("a taint has key, value and effect, but no %s", name)
		}
	}
	if strings.TrimSpace(taint.Key) == "" {
		return taint, fmt.Errorf("key is missing from %v", given)
	}
	switch taint.Effect {
	case corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute:
	default:
		if needsEffect || taint.Effect != "" {
			return taint, fmt.Errorf("effect must be one of: NoSchedule, PreferNoSchedule, NoExecute, got: %q", taint.Effect)
		}
	}
	return taint, nil
}

// listTaints returns a node's taints in the form that the diff shows.
func listTaints(live *corev1.Node) map[string]any {
	taints := make([]any, len(live.Spec.Taints))
	for i, taint := range live.Spec.Taints {
		taints[i] = taint.ToString()
	}
	return map[string]any{"taints": taints}
}
