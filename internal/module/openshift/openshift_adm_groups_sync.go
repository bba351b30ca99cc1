package openshift

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"kubeplay/internal/ansible"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/openshift/groups"
	"kubeplay/internal/task"
	"kubeplay/internal/task/options"
)

var groupsSyncModule = task.NewModule("openshift_adm_groups_sync", ansible.Rules{
	Empty: slices.Concat(options.ClusterRules, groupsSyncEmptyRules),
}, runGroupsSync)

var groupsSyncEmptyRules = []ansible.EmptyRule{
	{
		Options: []string{"allow_groups", "deny_groups"},
		Effect:  "deletes groups that the list would exclude",
		When:    options.StateIs("absent"),
	},
	{
		Options: []string{"allow_groups", "deny_groups"},
		Effect:  "syncs groups that the list would exclude",
		Outcome: ansible.Warn,
	},
}

type groupsSyncOptions struct {
	options.Cluster

	AllowGroups []string       `option:"allow_groups"`
	DenyGroups  []string       `option:"deny_groups"`
	State       string         `option:"state"`
	SyncConfig  map[string]any `option:"sync_config"`
	Type        string         `option:"type"`
}

// runGroupsSync creates and updates Groups from an LDAP directory. With state: absent, it prunes those that LDAP no longer has.
func runGroupsSync(ctx context.Context, t *task.Task, o *groupsSyncOptions) (ansible.Result, error) {
	config, err := groups.ParseConfig(o.SyncConfig)
	if err != nil {
		return nil, err
	}
	t.Mask.HideInMessages(config.Password())
	if o.Strict && len(config.Ignored) > 0 {
		return nil, fmt.Errorf("Invalid LDAP Sync config: %s", strings.Join(config.Ignored, " "))
	}
	for _, sentence := range config.Ignored {
		notice.Warn(ctx, "%s", sentence)
	}
	client, err := o.Connect(ctx, t)
	if err != nil {
		return nil, err
	}
	job := &groups.Job{Client: client, Config: config, Allow: o.AllowGroups, Deny: o.DenyGroups}
	if o.State == "absent" {
		return pruneGroups(ctx, t, job)
	}
	changes, err := job.Sync(ctx, o.Type == "openshift", t.CheckMode)

	result := t.ResultOf(changes)
	if err == nil || len(changes) > 0 {
		result["groups"] = changes.Objects()
	}
	if err != nil && !t.CheckMode {
		err = fmt.Errorf("%w%s", err, changes.Changed().Listed("Already synced"))
	}
	return result, err
}

// pruneGroups deletes the Groups that are gone from LDAP. The task's result lists a Status for each, or in check mode the Group itself.
func pruneGroups(ctx context.Context, t *task.Task, job *groups.Job) (ansible.Result, error) {
	plan, err := job.Orphans(ctx)
	if err != nil {
		return nil, err
	}
	done, err := executePrune(ctx, t, job.Client, plan)
	pruned := done.Objects()
	if !t.CheckMode {
		for i, change := range done {
			pruned[i] = map[string]any{
				"apiVersion": "v1",
				"kind":       "Status",
				"metadata":   map[string]any{},
				"status":     "Success",
				"details": map[string]any{
					"group": change.Resource.Group,
					"kind":  change.Resource.Resource,
					"name":  change.Object.GetName(),
					"uid":   change.Object.GetUID(),
				},
			}
		}
	}
	return t.ResultOf(done).With("groups", pruned), err
}
