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
	migrated, diffs := make([]any, len(changes)), make([]ansible.Diff, len(changes))
	for i, change := range changes {
		migrated[i] = change.After.Object
		diffs[i] = ansible.ObjectDiff(map[string]any{"status": change.Before.Object["status"]}, map[string]any{"status": change.After.Object["status"]}).
			Titled("TemplateInstance " + change.Before.GetNamespace() + "/" + change.Before.GetName())
	}
	result := ansible.Result{"changed": len(changes) > 0, "result": migrated}
	if t.Diff && len(changes) > 0 {
		result["diff"] = diffs
	}
	return result, err
}
