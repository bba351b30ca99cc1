package module

import (
	"context"
	"fmt"
	"math"
	"time"

	"kubeplay/internal/ansible"
	"kubeplay/internal/apply"
	"kubeplay/internal/cluster"
	"kubeplay/internal/openshift/prune"
)

func init() {
	register("openshift_adm_prune_builds", ansible.Rules{}, historyPruner("builds", prune.History.Builds))
	register("openshift_adm_prune_deployments", ansible.Rules{}, historyPruner("replication_controllers", prune.History.Deployments))
}

type pruneHistoryOptions struct {
	clusterOptions

	KeepYoungerThan int64  `option:"keep_younger_than"`
	Namespace       string `option:"namespace"`
	Orphans         bool   `option:"orphans"`
}

// historyPruner returns a module that lists under key what it deleted.
func historyPruner(
	key string, planner func(prune.History, context.Context, *cluster.Client) (apply.ChangeSet, error),
) func(context.Context, *task, *pruneHistoryOptions) (ansible.Result, error) {
	return func(ctx context.Context, t *task, o *pruneHistoryOptions) (ansible.Result, error) {
		if o.KeepYoungerThan < 0 {
			return nil, fmt.Errorf("keep_younger_than is %d: give a number of minutes, 0 or more", o.KeepYoungerThan)
		}
		client, err := t.connect(ctx, o.clusterOptions)
		if err != nil {
			return nil, err
		}
		age := time.Duration(min(o.KeepYoungerThan, int64(math.MaxInt64/time.Minute))) * time.Minute
		plan, err := planner(prune.History{Namespace: o.Namespace, MinimumAge: age, OrphansOnly: o.Orphans}, ctx, client)
		if err != nil {
			return nil, err
		}
		done, err := t.prune(ctx, client, plan)
		return t.resultOf(done).With(key, prunedObjects(done)), err
	}
}
