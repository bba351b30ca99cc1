package k8s

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"kubeplay/internal/ansible"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/node"
	"kubeplay/internal/query"
	"kubeplay/internal/task"
	"kubeplay/internal/task/options"
)

var k8sDrainModule = task.NewModule("k8s_drain", ansible.Rules{
	Empty: slices.Concat(options.ClusterRules, k8sDrainEmptyRules),
}, runK8sDrain)

var k8sDrainEmptyRules = []ansible.EmptyRule{
	{
		Options: []string{"pod_selectors"},
		Effect:  "evicts pods that a selector would exclude",
		Null:    true,
		When:    options.StateIs("drain"),
	},
}

// evictionTimeout bounds the retries of a drain that has no wait_timeout.
const evictionTimeout = time.Minute

type k8sDrainOptions struct {
	options.Cluster

	DeleteOptions drainDeleteOptions `option:"delete_options"`
	Name          string             `option:"name"`
	PodSelectors  []string           `option:"pod_selectors"`
	State         string             `option:"state"`
}

// drainDeleteOptions holds the suboptions of delete_options.
type drainDeleteOptions struct {
	DeleteEmptyDirData   bool   `option:"delete_emptydir_data"`
	DisableEviction      bool   `option:"disable_eviction"`
	Force                bool   `option:"force"`
	IgnoreDaemonSets     bool   `option:"ignore_daemonsets"`
	TerminateGracePeriod *int64 `option:"terminate_grace_period"`
	WaitSleep            int64  `option:"wait_sleep"`
	WaitTimeout          *int64 `option:"wait_timeout"`
}

// runK8sDrain cordons, uncordons or drains a node. If a drain fails after the cordon, the task's result still reports what was done.
func runK8sDrain(ctx context.Context, t *task.Task, o *k8sDrainOptions) (ansible.Result, error) {
	drain, err := o.drainSettings()
	if err != nil {
		return nil, err
	}
	client, err := o.Connect(ctx, t)
	if err != nil {
		return nil, err
	}
	target := node.Node{Client: client, Name: o.Name, DryRun: t.CheckMode}
	var drained node.Drained
	if o.State == "drain" {
		drained, err = target.Drain(ctx, drain)
	} else {
		drained.Cordon, err = target.Cordon(ctx, o.State == "cordon")
	}
	if drained.Cordon.After == nil {
		if apierrors.IsNotFound(err) {
			err = fmt.Errorf("Node %s not found.", o.Name)
		}
		return nil, err
	}

	if len(drained.Terminating) > 0 {
		timeoutErr := fmt.Errorf("timeout reached while pods were still running. These pods are still shutting down on node %s: %s.",
			o.Name, strings.Join(drained.Terminating, ", "))
		err = notice.WithHint(errors.Join(err, timeoutErr),
			"The node stays cordoned. Raise delete_options.wait_timeout, or see what holds the pods up.")
	}
	return o.result(t, drained), err
}

// drainSettings translates pod_selectors and delete_options. The drain waits for the pods to go only if wait_timeout is set.
func (o *k8sDrainOptions) drainSettings() (node.Drain, error) {
	selector, err := query.ParseSelector(o.PodSelectors)
	if err != nil {
		return node.Drain{}, err
	}
	d := o.DeleteOptions
	drain := node.Drain{
		Selector:           selector.String(),
		Force:              d.Force,
		IgnoreDaemonSets:   d.IgnoreDaemonSets,
		DeleteEmptyDirData: d.DeleteEmptyDirData,
		DisableEviction:    d.DisableEviction,
		Grace:              d.TerminateGracePeriod,
		Timeout:            evictionTimeout,
		Poll:               options.Seconds(d.WaitSleep),
	}
	if drain.Grace != nil && *drain.Grace < 0 {
		// As in kubectl, a negative period means the pod's own. The server would take it as one second.
		drain.Grace = nil
	}
	if d.WaitTimeout != nil {
		if *d.WaitTimeout < 0 {
			return drain, errors.New("delete_options.wait_timeout is negative: give seconds, or 0 for no limit")
		}
		drain.Wait = true
		drain.Timeout = options.Seconds(*d.WaitTimeout)
	}
	return drain, nil
}

// result describes the change to the node, and lists the removed pods in the diff. It adds the node and the pods to `changes`.
func (o *k8sDrainOptions) result(t *task.Task, drained node.Drained) ansible.Result {
	summary := "marked unschedulable."
	if o.State == "uncordon" {
		summary = "marked schedulable."
	}
	if !drained.Cordon.Changed() {
		summary = "already " + summary
	}
	before := map[string]any{"unschedulable": drained.Cordon.Before.Spec.Unschedulable}
	after := map[string]any{"unschedulable": drained.Cordon.After.Spec.Unschedulable}
	if drained.Cordon.Changed() {
		t.ListChange(task.Update, task.Named("v1", "Node", "", o.Name), before, after)
	}
	for _, removed := range drained.Removed {
		namespace, name, _ := strings.Cut(removed, "/")
		pod := task.Named("v1", "Pod", namespace, name)
		t.ListChange(task.Delete, pod, pod.Object, nil)
	}
	if len(drained.Removed) > 0 {
		summary += fmt.Sprintf(" %d Pod(s) deleted from node.", len(drained.Removed))
		before["pods"] = drained.Removed
		after["pods"] = []string{}
	}
	changed := drained.Cordon.Changed() || len(drained.Removed) > 0
	return t.ResultOfOne(changed, "Node "+o.Name, before, after).With("result", "node "+o.Name+" "+summary)
}
