package openshift

import (
	"context"
	"fmt"
	"maps"

	"kubeplay/internal/apply"
	"kubeplay/internal/cluster"
	"kubeplay/internal/task"
)

// prunedObjects returns the objects that a prune deleted. Each also has the details of the server's response to a delete,
// which is where playbooks written for community.okd find its name.
func prunedObjects(changes apply.ChangeSet) []map[string]any {
	objects := make([]map[string]any, len(changes))
	for i, c := range changes {
		details := map[string]any{"name": c.Object.GetName(), "kind": c.Resource.Resource, "uid": string(c.Object.GetUID())}
		if c.Resource.Group != "" {
			details["group"] = c.Resource.Group
		}
		objects[i] = maps.Clone(c.Object.Object)
		objects[i]["details"] = details
	}
	return objects
}

// executePrune carries out the deletes and updates of a plan, and returns the changes that it made, also together with an error.
// The error then lists what had already been pruned.
func executePrune(ctx context.Context, t *task.Task, client *cluster.Client, plan apply.ChangeSet) (apply.ChangeSet, error) {
	done, err := plan.CarryOut(ctx, client, t.CheckMode)
	if err != nil {
		err = fmt.Errorf("%w%s", err, done.Listed("Already pruned"))
	}
	return done, err
}
