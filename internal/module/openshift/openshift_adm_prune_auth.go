package openshift

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"

	"kubeplay/internal/ansible"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/openshift/prune"
	"kubeplay/internal/query"
	"kubeplay/internal/task"
	"kubeplay/internal/task/options"
)

var pruneAuthModule = task.NewModule("openshift_adm_prune_auth", ansible.Rules{
	MutuallyExclusive: [][]string{{"name", "label_selectors"}},
	Empty:             slices.Concat(options.ClusterRules, pruneAuthEmptyRules),
}, runPruneAuth)

var pruneAuthEmptyRules = []ansible.EmptyRule{
	{
		Options: []string{"name"},
		Effect:  "prunes for every match",
		Null:    true,
		When:    options.NoneOf("label_selectors"),
	},
	{
		Options: []string{"name"},
		Effect:  "prunes for every match",
	},
	{
		Options: []string{"namespace"},
		Effect:  "prunes in every namespace",
		Null:    true,
		When:    func(v ansible.Values) bool { return v["resource"] == "roles" },
	},
	{
		Options: []string{"label_selectors"},
		Effect:  "prunes for objects that a selector would exclude",
		When:    options.NoneOf("name"),
	},
}

type pruneAuthOptions struct {
	options.Cluster

	LabelSelectors []string `option:"label_selectors"`
	Name           string   `option:"name"`
	Namespace      string   `option:"namespace"`
	Resource       string   `option:"resource"`
}

var (
	// pruneAuthKinds maps the values of resource to kinds.
	pruneAuthKinds = map[string]string{"roles": "Role", "clusterroles": "ClusterRole", "users": "User", "groups": "Group"}
	// pruneAuthKeys maps each kind that can hold a reference to the result key that lists the changed objects.
	pruneAuthKeys = map[string]string{
		"RoleBinding":                "role_binding",
		"ClusterRoleBinding":         "cluster_role_binding",
		"Group":                      "group",
		"SecurityContextConstraints": "security_context_constraints",
		"OAuthClientAuthorization":   "authorization",
	}
)

// runPruneAuth removes the references to the selected roles, cluster roles, users or groups from bindings and similar objects.
func runPruneAuth(ctx context.Context, t *task.Task, o *pruneAuthOptions) (ansible.Result, error) {
	selection, err := o.selection(ctx)
	if err != nil {
		return nil, err
	}
	client, err := o.Connect(ctx, t)
	if err != nil {
		return nil, err
	}
	kind := pruneAuthKinds[o.Resource]
	plan, found, err := prune.References(ctx, client, kind, selection)
	if err != nil {
		return nil, err
	}
	if !found {
		return ansible.Result{"msg": o.reportNotFound(ctx, selection)}, nil
	}
	done, err := executePrune(ctx, t, client, plan)
	result := t.ResultOf(done)
	for _, referrer := range prune.Referrers(kind) {
		names := []string{}
		for _, change := range done {
			if change.Resource.Kind == referrer {
				names = append(names, path.Join(change.Object.GetNamespace(), change.Object.GetName()))
			}
		}
		result[pruneAuthKeys[referrer]] = names
	}
	return result, err
}

// reportNotFound returns the msg for a selection that matched nothing. It also warns if the task named one object.
func (o *pruneAuthOptions) reportNotFound(ctx context.Context, s query.Selection) string {
	if s.Name != "" {
		notice.Warn(ctx, "There is no %s %s, so anything that refers to it was left. Prune before you delete it.",
			pruneAuthKinds[o.Resource], s.Name)
	}
	if s.Namespace != "" {
		return fmt.Sprintf("No candidate rolebinding to prune from namespace %s.", s.Namespace)
	}
	return fmt.Sprintf("No %s found matching input criteria.", o.Resource)
}

// selection returns the objects whose references are pruned. It rejects a selection that covers the whole cluster.
func (o *pruneAuthOptions) selection(ctx context.Context) (s query.Selection, err error) {
	labels, err := query.ParseSelector(o.LabelSelectors)
	if err != nil {
		return s, err
	}
	s.Name = o.Name
	s.Labels = labels.String()
	if o.Resource == "roles" {
		s.Namespace = o.Namespace
		if s.Namespace+s.Labels == "" {
			err = errors.New("This would prune roles in every namespace: set namespace or label_selectors")
		}
		return s, err
	}
	if s.Name+s.Labels == "" {
		return s, fmt.Errorf("This would remove the permissions of all %s in the cluster: set name or label_selectors", o.Resource)
	}
	if o.Namespace != "" {
		notice.Warn(ctx, "namespace has no effect on %s, which are pruned in the whole cluster.", o.Resource)
	}
	return s, nil
}
