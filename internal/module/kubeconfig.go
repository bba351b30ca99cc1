package module

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"kubeplay/internal/ansible"
	"kubeplay/internal/kubeconfig"
	"kubeplay/internal/notice"
)

type kubeconfigOptions struct {
	Path           string           `option:"path"`
	Dest           string           `option:"dest"`
	Clusters       []map[string]any `option:"clusters"`
	Users          []map[string]any `option:"users"`
	Contexts       []map[string]any `option:"contexts"`
	Preferences    map[string]any   `option:"preferences"`
	CurrentContext string           `option:"current_context"`
}

func init() {
	register("kubeconfig", ansible.Rules{}, runKubeconfig)
}

func runKubeconfig(ctx context.Context, t *task, o *kubeconfigOptions) (ansible.Result, error) {
	dest := cmp.Or(o.Dest, o.Path)
	// An error that names the file would print a whole kubeconfig that was given in its place.
	if o.Path == "" || strings.Contains(o.Path+dest, "\n") || strings.HasPrefix(o.Path, "{") || strings.HasPrefix(dest, "{") {
		return nil, errors.New("path and dest must each be the name of a file")
	}
	update := kubeconfig.Update{
		Source: ansible.ExpandPath(o.Path), Dest: ansible.ExpandPath(dest), DryRun: t.CheckMode,
		Edit: kubeconfig.Edit{
			Entries:     map[string][]map[string]any{"clusters": o.Clusters, "users": o.Users, "contexts": o.Contexts},
			Preferences: o.Preferences, CurrentContext: o.CurrentContext,
		},
	}
	outcome, err := update.Run(ctx)
	if err != nil {
		return nil, err
	}
	warnOfStrayKeys(ctx, update.Edit)
	after := entriesByName(outcome.After)
	contexts, _ := after["contexts"].(map[string]any)
	if current, _ := after["current-context"].(string); outcome.Changed && current != "" && contexts[current] == nil {
		notice.Warn(ctx, "The current context %q is not among the contexts of %s.", current, update.Dest)
	}
	result := ansible.Result{"changed": outcome.Changed, "dest": update.Dest, "kubeconfig": map[string]any(outcome.After)}
	if t.Diff && outcome.Changed {
		diff := ansible.ObjectDiff(entriesByName(outcome.Before), after).Titled(update.Dest)
		diff.Before, diff.After = maskedFields(diff.Before, diff.After, "", "before"), maskedFields(diff.After, diff.Before, "", "after")
		result["diff"] = diff
	}
	return result, nil
}

func warnOfStrayKeys(ctx context.Context, edit kubeconfig.Edit) {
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

// entriesByName turns the lists into mappings, so that a diff holds only the entries that change.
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

// harmlessField lists what a diff may show. Any other field, such as a plugin's arguments, may hold a credential.
var harmlessField = regexp.MustCompile(`^/(apiVersion|kind|current-context|preferences/colors|\w+/\*/name` +
	`|clusters/\*/cluster/(server|proxy-url|certificate-authority|tls-server-name|insecure-skip-tls-verify|disable-compression)` +
	`|contexts/\*/context/(cluster|user|namespace)` +
	`|users/\*/user/(username|as|as-groups|client-certificate|client-key|tokenFile|auth-provider/name|exec/(apiVersion|command|interactiveMode)))$`)

// maskedFields returns one side of a diff, which holds only values that the other side lacks or has otherwise.
func maskedFields(fields, other map[string]any, parent, side string) map[string]any {
	masked := map[string]any{}
	for key, value := range fields {
		path := parent + "/" + key
		if slices.Contains(kubeconfig.Sections, strings.TrimPrefix(parent, "/")) {
			path = parent + "/*"
		}
		counterpart, inBoth := other[key]
		text, _ := value.(string)
		loginInURL := strings.HasPrefix(path, "/clusters/") && strings.ContainsAny(text, "@?")
		switch nested, isMapping := value.(map[string]any); {
		case isMapping:
			otherNested, _ := counterpart.(map[string]any)
			masked[key] = maskedFields(nested, otherNested, path, side)
		case value == nil, harmlessField.MatchString(path) && !loginInURL:
			masked[key] = value
		case inBoth && !reflect.DeepEqual(value, counterpart):
			masked[key] = "******** (" + side + ")"
		default:
			masked[key] = "********"
		}
	}
	return masked
}
