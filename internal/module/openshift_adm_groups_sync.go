package module

import (
	"context"
	"fmt"
	"strings"

	"kubeplay/internal/ansible"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/openshift/groups"
)

func init() { register("openshift_adm_groups_sync", ansible.Rules{}, runGroupsSync) }

type groupsSyncOptions struct {
	clusterOptions

	AllowGroups []string       `option:"allow_groups"`
	DenyGroups  []string       `option:"deny_groups"`
	State       string         `option:"state"`
	SyncConfig  map[string]any `option:"sync_config"`
	Type        string         `option:"type"`
}

func runGroupsSync(ctx context.Context, t *task, o *groupsSyncOptions) (ansible.Result, error) {
	config, err := groups.ParseConfig(o.SyncConfig)
	if err != nil {
		return nil, err
	}
	t.mask.HideInMessages(config.Password())
	if o.Strict && len(config.Ignored) > 0 {
		return nil, fmt.Errorf("Invalid LDAP Sync config: %s", strings.Join(config.Ignored, " "))
	}
	for _, sentence := range config.Ignored {
		notice.Warn(ctx, "%s", sentence)
	}
	client, err := t.connect(ctx, o.clusterOptions)
	if err != nil {
		return nil, err
	}
	job := &groups.Job{Client: client, Config: config, Allow: o.AllowGroups, Deny: o.DenyGroups}
	if o.State == "absent" {
		return t.pruneGroups(ctx, job)
	}
	changes, err := job.Sync(ctx, o.Type == "openshift", t.CheckMode)

	result := t.resultOf(changes)
	if err == nil || len(changes) > 0 {
		result["groups"] = changes.Objects()
	}
	if err != nil && !t.CheckMode {
		err = fmt.Errorf("%w%s", err, changes.Changed().Listed("Already synced"))
	}
	return result, err
}

func (t *task) pruneGroups(ctx context.Context, job *groups.Job) (ansible.Result, error) {
	plan, err := job.Orphans(ctx)
	if err != nil {
		return nil, err
	}
	done, err := t.prune(ctx, job.Client, plan)
	pruned := done.Objects()
	if !t.CheckMode {
		for i, change := range done {
			pruned[i] = map[string]any{
				"apiVersion": "v1", "kind": "Status", "metadata": map[string]any{}, "status": "Success",
				"details": map[string]any{"group": change.Resource.Group, "kind": change.Resource.Resource, "name": change.Object.GetName(), "uid": change.Object.GetUID()},
			}
		}
	}
	return t.resultOf(done).With("groups", pruned), err
}
