package module

import (
	"context"
	"fmt"

	"kubeplay/internal/ansible"
	"kubeplay/internal/apply"
	"kubeplay/internal/cluster"
	"kubeplay/internal/openshift/prune"
)

// prune carries a plan out. The result has changed and diff, and like done it also stands beside an error.
func (t *task) prune(ctx context.Context, client *cluster.Client, plan prune.Plan) (result ansible.Result, done prune.Plan, err error) {
	done, err = plan.CarryOut(ctx, client, t.CheckMode)
	result = ansible.Result{"changed": len(done) > 0}
	var titles []string
	var diffs []ansible.Diff
	for _, step := range done {
		title := apply.Title(step.Object)
		titles = append(titles, title)
		if t.Diff {
			diffs = append(diffs, stepDiff(step).Titled(title))
		}
	}
	if len(diffs) > 0 {
		result["diff"] = diffs
	}
	if err != nil {
		err = fmt.Errorf("%w%s", err, listed("Already pruned", titles))
	}
	return result, done, err
}

// stepDiff only names an object that goes whole: there may be thousands, and a build's variables may be secret.
func stepDiff(step prune.Step) ansible.Diff {
	if step.Remainder != nil {
		return ansible.ObjectDiff(step.Object.Object, step.Remainder.Object)
	}
	metadata := map[string]any{"name": step.Object.GetName()}
	if namespace := step.Object.GetNamespace(); namespace != "" {
		metadata["namespace"] = namespace
	}
	return ansible.ObjectDiff(map[string]any{"apiVersion": step.Resource.APIVersion(), "kind": step.Resource.Kind, "metadata": metadata}, nil)
}
