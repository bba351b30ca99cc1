package k8s

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"kubeplay/internal/ansible"
	"kubeplay/internal/apply"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/base/parallel"
	"kubeplay/internal/query"
	"kubeplay/internal/task"
	"kubeplay/internal/task/options"
	"kubeplay/internal/workload"
)

var k8sRolloutModule = task.NewModule("k8s_rollout", ansible.Rules{
	MutuallyExclusive: [][]string{{"name", "label_selectors"}},
	Empty:             slices.Concat(options.ClusterRules, k8sRolloutEmptyRules),
}, runK8sRollout)

var k8sRolloutEmptyRules = []ansible.EmptyRule{
	{
		Options: []string{"label_selectors"},
		Effect:  "acts on objects that a selector would exclude",
		When:    func(v ansible.Values) bool { return v.Any("label_selectors") && !v.Any("name") },
	},
}

type k8sRolloutOptions struct {
	options.Cluster
	options.ObjectRef
	options.Waiting

	LabelSelectors []string `option:"label_selectors"`
	State          string   `option:"state"`
}

// rolloutActions maps the values of state to their actions.
var rolloutActions = map[string]workload.Action{"restarted": workload.Restart, "paused": workload.Pause, "resumed": workload.Resume}

// historyConcurrency is the number of workloads whose history is read at a time.
const historyConcurrency = 8

// runK8sRollout restarts, pauses or resumes the selected workloads, and returns each one's revision history.
func runK8sRollout(ctx context.Context, t *task.Task, o *k8sRolloutOptions) (ansible.Result, error) {
	selection, err := o.selection()
	if err != nil {
		return nil, err
	}
	editor, err := newEditor(ctx, t, o.Cluster, o.ObjectRef)
	if err != nil {
		return nil, err
	}
	changes, err := editor.Rollout(ctx, selection, rolloutActions[o.State], o.Waiter(ctx, editor.Client, o.Strict))
	if err == nil && len(changes) == 0 {
		err = noWorkloadError(editor.Resource.Kind, selection)
	}
	if err != nil {
		return nil, err
	}
	items := make([]ansible.Result, len(changes))
	parallel.Each(len(changes), historyConcurrency, func(i int) { items[i] = rolloutItem(ctx, editor, changes[i]) })
	return t.ResultOf(changes).With("rollouts", items), changes.Err(ctx, t.CheckMode)
}

// selection returns the workloads to act on. It needs a namespace, and a name or a selector,
// because a variable that is empty by mistake must not restart a whole namespace.
func (o *k8sRolloutOptions) selection() (query.Selection, error) {
	s, _, err := query.Select(o.Namespace, o.Name, o.LabelSelectors, nil)
	switch {
	case err != nil:
		return s, err
	case o.Kind == "":
		return s, errors.New("kind is needed: Deployment, DaemonSet or StatefulSet")
	case s.Namespace == "":
		return s, errors.New("namespace is needed, and must not be empty")
	case s.Name == "" && s.Labels == "":
		return s, errors.New("name or label_selectors is needed, and must not be empty")
	}
	return s, nil
}

// noWorkloadError returns the error for a selection that matched nothing.
func noWorkloadError(kind string, s query.Selection) error {
	if s.Name != "" {
		return fmt.Errorf("%s %s/%s was not found (404 NotFound)", kind, s.Namespace, s.Name)
	}
	return fmt.Errorf("No %s in the namespace %s matches %s. Check kind, namespace and label_selectors", kind, s.Namespace, s.Labels)
}

// rolloutItem returns the entry for one workload in the task's result. It reads the workload's revision history from the cluster,
// and leaves it out with a warning if that fails.
func rolloutItem(ctx context.Context, editor workload.Editor, change *apply.Change) ansible.Result {
	item := ansible.Result{"name": change.Object.GetName(), "changed": change.Changed, "result": change.Object.Object, "revision": nil}
	if change.WaitDuration != nil {
		item["duration"] = int(change.WaitDuration.Seconds())
	}
	revisions, err := editor.Revisions(ctx, change.Object)
	// This is only a warning: the write is done, and a failure would invite a second restart.
	if err != nil {
		notice.Warn(ctx, "The history of %s could not be read: %v", change.Title(), err)
		return item
	}
	history := make([]map[string]any, len(revisions))
	for i, r := range revisions {
		history[i] = map[string]any{
			"revision":     r.Number,
			"name":         r.Name,
			"current":      r.Current,
			"change_cause": r.Cause,
			"created":      r.Created.UTC().Format(time.RFC3339),
			"images":       r.Images,
		}
		if r.Current {
			item["revision"] = r.Number
		}
	}
	item["history"] = history
	return item
}

// newEditor connects to the cluster, and returns an editor for the workloads of the task's kind.
func newEditor(ctx context.Context, t *task.Task, connection options.Cluster, ref options.ObjectRef) (workload.Editor, error) {
	client, err := connection.Connect(ctx, t)
	if err != nil {
		return workload.Editor{}, err
	}
	resource, err := client.Resolve(ctx, ref.APIVersion, ref.Kind)
	return workload.Editor{Client: client, Resource: resource, DryRun: t.CheckMode}, err
}
