package k8s

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"kubeplay/internal/ansible"
	"kubeplay/internal/base/file"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/cluster/kubeconfig"
	"kubeplay/internal/redact"
	"kubeplay/internal/task"
)

var kubeconfigModule = task.NewModule("kubeconfig", ansible.Rules{
	Empty: kubeconfigEmptyRules,
}, runKubeconfig)

var kubeconfigEmptyRules = []ansible.EmptyRule{
	{
		Options: []string{"dest"},
		Effect:  "rewrites the file at path",
	},
}

type kubeconfigOptions struct {
	Path           string           `option:"path"`
	Dest           string           `option:"dest"`
	Clusters       []map[string]any `option:"clusters"`
	Users          []map[string]any `option:"users"`
	Contexts       []map[string]any `option:"contexts"`
	Preferences    map[string]any   `option:"preferences"`
	CurrentContext string           `option:"current_context"`
}

// runKubeconfig merges clusters, users and contexts into a kubeconfig file. The diff shows it with its credentials masked.
// The task's result also returns the whole new kubeconfig, which does not get the diff's masking.
func runKubeconfig(ctx context.Context, t *task.Task, o *kubeconfigOptions) (ansible.Result, error) {
	dest := cmp.Or(o.Dest, o.Path)
	// A kubeconfig's text is rejected here, because an error that names the file would print it whole.
	if o.Path == "" || strings.Contains(o.Path+dest, "\n") || strings.HasPrefix(o.Path, "{") || strings.HasPrefix(dest, "{") {
		return nil, errors.New("path and dest must each be the name of a file")
	}
	update := kubeconfig.Update{
		Source: file.Expand(o.Path),
		Dest:   file.Expand(dest),
		DryRun: t.CheckMode,
		Edit: kubeconfig.Edit{
			Entries:        map[string][]map[string]any{"clusters": o.Clusters, "users": o.Users, "contexts": o.Contexts},
			Preferences:    o.Preferences,
			CurrentContext: o.CurrentContext,
		},
	}
	outcome, err := update.Run(ctx)
	if err != nil {
		return nil, err
	}
	warnOfUnknownKeys(ctx, update.Edit)
	after := entriesByName(outcome.After)
	contexts, _ := after["contexts"].(map[string]any)
	current, _ := after["current-context"].(string)
	if outcome.Changed && current != "" && contexts[current] == nil {
		notice.Warn(ctx, "The current context %q is not among the contexts of %s.", current, update.Dest)
	}
	maskedBefore, maskedAfter := redact.Kubeconfig(entriesByName(outcome.Before), after)
	result := t.ResultOfOne(outcome.Changed, update.Dest, maskedBefore, maskedAfter)
	return result.With("dest", update.Dest).With("kubeconfig", map[string]any(outcome.After)), nil
}

// warnOfUnknownKeys warns of each key in an entry of clusters, users or contexts that has no effect.
func warnOfUnknownKeys(ctx context.Context, edit kubeconfig.Edit) {
	for _, section := range kubeconfig.Sections {
		body := strings.TrimSuffix(section, "s")
		for _, entry := range edit.Entries[section] {
			for _, key := range slices.Sorted(maps.Keys(entry)) {
				if key != "name" && key != "behavior" && key != body {
					notice.Warn(ctx, "%q has no effect in the %s %q, whose keys are name, behavior and %s.", key, body, entry["name"], body)
				}
			}
		}
	}
}

// entriesByName returns a copy of a kubeconfig whose lists are mappings by name, so that a diff shows only the entries that change.
func entriesByName(config kubeconfig.Config) map[string]any {
	view := map[string]any{}
	maps.Copy(view, config)
	for _, section := range kubeconfig.Sections {
		named := map[string]any{}
		for _, entry := range config.Entries(section) {
			named[kubeconfig.Name(entry)] = entry
		}
		view[section] = named
	}
	return view
}
