package k8s

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"

	"kubeplay/internal/ansible"
	"kubeplay/internal/apply"
	"kubeplay/internal/prune"
	"kubeplay/internal/prune/applyset"
	"kubeplay/internal/task"
	"kubeplay/internal/task/definitions"
	"kubeplay/internal/task/options"
)

type pruneOptions struct {
	Allow      []string `option:"allow"`
	AllowEmpty bool     `option:"allow_empty"`
	Namespace  *string  `option:"namespace"`
	Set        string   `option:"set"`
}

func (o *k8sOptions) parent() prune.Parent {
	return prune.Parent{Namespace: *cmp.Or(o.Prune.Namespace, &o.Namespace), Name: o.Prune.Set}
}

func (o *k8sOptions) set(ctx context.Context, t *task.Task, loader *definitions.Loader) prune.Set {
	return prune.Set{
		Parent:       o.parent(),
		Allow:        o.Prune.Allow,
		AllowEmpty:   o.Prune.AllowEmpty,
		CheckSources: func() error { return loader.CheckComplete(ctx) },
		Siblings:     t.Siblings,
		LockTimeout:  options.Seconds(o.WaitTimeout),
	}
}

// checkPruneAnnotations applies to every write, since a task without prune may annotate a member of a set.
func (o *k8sOptions) checkPruneAnnotations(objects []*unstructured.Unstructured) error {
	if o.State == apply.Absent {
		return nil
	}
	for _, object := range objects {
		if err := prune.CheckAnnotation(object); err != nil {
			return fmt.Errorf("%s: %w", apply.Title(object), err)
		}
	}
	return nil
}

// checkPrune rejects each option with which a run could leave out a member, or take in an object that it did not define.
func (o *k8sOptions) checkPrune(t *task.Task) error {
	if o.Prune == nil {
		return nil
	}
	clashes := map[string]bool{
		"label_selectors": o.LabelSelectors != nil, "continue_on_error": o.ContinueOnError, "generate_name": o.GenerateName != "",
		"state: patched": o.State == apply.Patched, "subresource": o.Subresource != "", "delete_all": o.DeleteAll, "all_namespaces": o.AllNamespaces,
		"delete_options.preconditions": o.DeleteOptions.Preconditions.UID != nil || o.DeleteOptions.Preconditions.ResourceVersion != nil,
	}
	maps.DeleteFunc(clashes, func(_ string, given bool) bool { return !given })
	defines := o.Kind != "" || o.Name != "" || o.Definition != nil || o.Src != nil || o.Template != nil || t.ArgIsEmpty("name") || t.ArgIsEmpty("kind") ||
		t.ArgIsNull("kind", "name", "resource_definition", "definition", "inline", "src", "template")
	switch parent := o.parent(); {
	case len(clashes) > 0:
		return fmt.Errorf("prune cannot be combined with %s: it needs each run to apply the whole set", strings.Join(slices.Sorted(maps.Keys(clashes)), " or "))
	case o.State == apply.Absent && defines:
		return errors.New("state: absent with prune removes the whole set, so it takes no kind, name, definition, src or template: leave them out, or leave prune out")
	case len(validation.IsDNS1123Subdomain(parent.Name)) > 0:
		return fmt.Errorf("prune.set %q must be a name of lower-case letters, digits, - and ., as a Secret's is", parent.Name)
	case parent.Namespace == "":
		return errors.New("prune needs a namespace for the set's parent, and never guesses one: set namespace or prune.namespace")
	case len(validation.IsDNS1123Label(parent.Namespace)) > 0:
		return fmt.Errorf("prune: %q is not the name of a namespace", parent.Namespace)
	}
	return nil
}

// applySet is applyEntries for the members of a set.
func applySet(
	ctx context.Context, t *task.Task, applier *apply.Applier, set prune.Set, entries []definitions.Entry, report definitions.Report,
) (ansible.Result, error) {
	outcome, failure := applyset.Run(ctx, applier, set, definitions.ObjectsOf(entries))
	if outcome.Applied == nil && failure != nil {
		return withSiblingsNote(t, ansible.Result{}, outcome, errors.Is(failure, prune.ErrAskSiblings)), failure
	}
	result, err := report.Result(ctx, entries, outcome.Applied)
	all := slices.Concat(outcome.Applied, outcome.Pruned)
	if len(outcome.Pruned) > 0 {
		maps.Copy(result, t.ResultOf(all))
	}
	if outcome.ParentChanged {
		result["changed"] = true
	}
	result["pruned"] = summary(outcome.Pruned, false)
	result["changes"] = summary(all, true)
	if err != nil {
		failure = fmt.Errorf("%w%s", err, outcome.NotPruned)
	}
	return withSiblingsNote(t, result, outcome, false), failure
}

// withSiblingsNote adds what plugins/plugin_utils/siblings.py passes on to the task's other loop items and hosts.
// With ask, it has the task sent again, along with their notes.
func withSiblingsNote(t *task.Task, result ansible.Result, outcome applyset.Outcome, ask bool) ansible.Result {
	if t.Siblings.Task == "" || t.Siblings.AlwaysLock || outcome.ParentUID == "" {
		return result
	}
	applied := []string{}
	for _, member := range outcome.Members {
		text, _ := member.MarshalText() // It cannot fail.
		applied = append(applied, string(text))
	}
	t.Mask.Exempt(append(applied, string(outcome.ParentUID))...)
	return result.With("kubeplay_siblings", map[string]any{"parent": string(outcome.ParentUID), "applied": applied, "ask": ask})
}
