package module

import (
	"context"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/ansible"
	"kubeplay/internal/apply"
	"kubeplay/internal/notice"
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
	t.mask.InMessages(config.Password())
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

	synced := make([]map[string]any, len(changes))
	var titles []string
	var diffs []ansible.Diff
	for i, change := range changes {
		synced[i] = change.After.Object
		if change.Changed {
			title := apply.Title(change.After)
			titles = append(titles, title)
			diffs = append(diffs, ansible.ObjectDiff(listUsers(change.Before), listUsers(change.After)).Titled(title))
		}
	}
	result := ansible.Result{"changed": len(titles) > 0}
	if err == nil || len(synced) > 0 {
		result["groups"] = synced
	}
	if t.Diff && len(diffs) > 0 {
		result["diff"] = diffs
	}
	if err != nil && !t.CheckMode {
		err = fmt.Errorf("%w%s", err, listed("Already synced", titles))
	}
	return result, err
}

func listUsers(group *unstructured.Unstructured) map[string]any {
	if group == nil {
		return nil
	}
	return map[string]any{"users": groups.Users(group)}
}

func (t *task) pruneGroups(ctx context.Context, job *groups.Job) (ansible.Result, error) {
	plan, err := job.Orphans(ctx)
	if err != nil {
		return nil, err
	}
	result, done, err := t.prune(ctx, job.Client, plan)
	pruned := done.Objects()
	if !t.CheckMode {
		for i, step := range done {
			pruned[i] = map[string]any{
				"apiVersion": "v1", "kind": "Status", "metadata": map[string]any{}, "status": "Success",
				"details": map[string]any{"group": step.Resource.Group, "kind": step.Resource.Resource, "name": step.Object.GetName(), "uid": step.Object.GetUID()},
			}
		}
	}
	result["groups"] = pruned
	return result, err
}
