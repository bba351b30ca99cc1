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

// runMigrateTemplateInstances updates the references in TemplateInstances that still use the legacy API versions.
func runMigrateTemplateInstances(ctx context.Context, t *task.Task, o *migrateTemplateInstancesOptions) (ansible.Result, error) {
	client, err := o.Connect(ctx, t)
	if err != nil {
		return nil, err
	}
	migration := instances.Migration{Client: client, Namespace: o.Namespace, DryRun: t.CheckMode, Waiter: o.Waiter(ctx, client, o.Strict)}
	changes, err := migration.Run(ctx)
	return t.ResultOf(changes).With("result", changes.Objects()), err
}
