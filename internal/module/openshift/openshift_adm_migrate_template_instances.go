package openshift

import (
	"context"
	"slices"

	"kubeplay/internal/ansible"
	"kubeplay/internal/openshift/instances"
	"kubeplay/internal/task"
	"kubeplay/internal/task/options"
)

var migrateTemplateInstancesModule = task.NewModule("openshift_adm_migrate_template_instances", ansible.Rules{
	Empty: slices.Concat(options.ClusterRules, migrateTemplateInstancesEmptyRules),
}, runMigrateTemplateInstances)

var migrateTemplateInstancesEmptyRules = []ansible.EmptyRule{
	{
		Options: []string{"namespace"},
		Effect:  "migrates in every namespace",
		Null:    true,
	},
}

type migrateTemplateInstancesOptions struct {
	options.Cluster
	options.Waiting

	Namespace string `option:"namespace"`
}

func runMigrateTemplateInstances(ctx context.Context, t *task.Task, o *migrateTemplateInstancesOptions) (ansible.Result, error) {
	client, err := o.Connect(ctx, t)
	if err != nil {
		return nil, err
	}
	changes, err := instances.Migration{Client: client, Namespace: o.Namespace, DryRun: t.CheckMode, Waiter: o.Waiter(ctx, client, o.Strict)}.Run(ctx)
	return t.ResultOf(changes).With("result", changes.Objects()), err
}
