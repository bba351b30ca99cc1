package module

import (
	"context"

	"kubeplay/internal/ansible"
	"kubeplay/internal/openshift/instances"
)

type migrateTemplateInstancesOptions struct {
	clusterOptions
	waitOptions

	Namespace string `option:"namespace"`
}

func init() {
	register("openshift_adm_migrate_template_instances", ansible.Rules{}, runMigrateTemplateInstances)
}

func runMigrateTemplateInstances(ctx context.Context, t *task, o *migrateTemplateInstancesOptions) (ansible.Result, error) {
	client, err := t.connect(ctx, o.clusterOptions)
	if err != nil {
		return nil, err
	}
	changes, err := instances.Migration{Client: client, Namespace: o.Namespace, DryRun: t.CheckMode, Waiter: o.waiter(ctx, client, o.Strict)}.Run(ctx)
	return t.resultOf(changes).With("result", changes.Objects()), err
}
