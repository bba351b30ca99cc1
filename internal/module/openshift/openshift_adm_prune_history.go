package openshift

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"kubeplay/internal/ansible"
	"kubeplay/internal/apply"
	"kubeplay/internal/cluster"
	"kubeplay/internal/openshift/prune"
	"kubeplay/internal/task"
	"kubeplay/internal/task/options"
)

var (
	pruneBuildsModule      = task.NewModule("openshift_adm_prune_builds", pruneHistoryRules, runPruneBuilds)
	pruneDeploymentsModule = task.NewModule("openshift_adm_prune_deployments", pruneHistoryRules, runPruneDeployments)
)

var pruneHistoryRules = ansible.Rules{Empty: slices.Concat(options.ClusterRules, pruneHistoryEmptyRules)}

var pruneHistoryEmptyRules = []ansible.EmptyRule{
	{
		Options: []string{"namespace"},
		Effect:  "prunes in every namespace",
		Null:    true,
	},
}

type pruneHistoryOptions struct {
	options.Cluster

	KeepYoungerThan int64  `option:"keep_younger_than"`
	Namespace       string `option:"namespace"`
	Orphans         bool   `option:"orphans"`
}

// runPruneBuilds deletes old Builds.
func runPruneBuilds(ctx context.Context, t *task.Task, o *pruneHistoryOptions) (ansible.Result, error) {
	return o.prune(ctx, t, "builds", o.history().Builds)
}

// runPruneDeployments deletes the old ReplicationControllers of DeploymentConfigs.
func runPruneDeployments(ctx context.Context, t *task.Task, o *pruneHistoryOptions) (ansible.Result, error) {
	return o.prune(ctx, t, "replication_controllers", o.history().Deployments)
}

// history converts the options. It caps an age that would overflow.
func (o *pruneHistoryOptions) history() prune.History {
	minutes := min(o.KeepYoungerThan, int64(math.MaxInt64/time.Minute))
	return prune.History{Namespace: o.Namespace, MinimumAge: time.Duration(minutes) * time.Minute, OrphansOnly: o.Orphans}
}

// prune deletes the objects that makePlan chooses, and lists them in the result under resultKey.
func (o *pruneHistoryOptions) prune(
	ctx context.Context, t *task.Task, resultKey string, makePlan func(context.Context, *cluster.Client) (apply.ChangeSet, error),
) (ansible.Result, error) {
	if o.KeepYoungerThan < 0 {
		return nil, fmt.Errorf("keep_younger_than is %d: give a number of minutes, 0 or more", o.KeepYoungerThan)
	}
	client, err := o.Connect(ctx, t)
	if err != nil {
		return nil, err
	}
	plan, err := makePlan(ctx, client)
	if err != nil {
		return nil, err
	}
	done, err := executePrune(ctx, t, client, plan)
	return t.ResultOf(done).With(resultKey, prunedObjects(done)), err
}
