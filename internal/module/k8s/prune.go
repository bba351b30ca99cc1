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

// pruneOptions holds the suboptions of prune.
type pruneOptions struct {
	Allow      []string `option:"allow"`
	AllowEmpty bool     `option:"allow_empty"`
	Namespace  *string  `option:"namespace"`
	Set        string   `option:"set"`
}

// pruneParent names the Secret that records the set. It is in prune.namespace, or else in the task's namespace.
func (o *k8sOptions) pruneParent() prune.Parent {
	return prune.Parent{Namespace: *cmp.Or(o.Prune.Namespace, &o.Namespace), Name: o.Prune.Set}
}

// pruneSet translates the options into the set that the task's objects belong to.
func (o *k8sOptions) pruneSet(ctx context.Context, t *task.Task, loader *definitions.Loader) prune.Set {
	return prune.Set{
		Parent:       o.pruneParent(),
		Allow:        o.Prune.Allow,
		AllowEmpty:   o.Prune.AllowEmpty,
		CheckSources: func() error { return loader.CheckComplete(ctx) },
		Siblings:     t.Siblings,
		LockTimeout:  options.Seconds(o.WaitTimeout),
	}
}

// checkPruneAnnotations rejects an object whose prune annotation is invalid.
// It applies even without prune, since such a task may still annotate a member of a set.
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

// checkPrune rejects an invalid set name, and each option with which a run could miss a member or adopt an object that it did not define.
func (o *k8sOptions) checkPrune(t *task.Task) error {
	if o.Prune == nil {
		return nil
	}
	if conflicts := o.conflictsWithPrune(); len(conflicts) > 0 {
		return fmt.Errorf("prune cannot be combined with %s: it needs each run to apply the whole set", strings.Join(conflicts, " or "))
	}
	parent := o.pruneParent()
	switch {
	case o.State == apply.Absent && o.definesObjects(t):
		return errors.New("state: absent with prune removes the whole set, so it takes no kind, name, definition, src or template: " +
			"leave them out, or leave prune out")
	case len(validation.IsDNS1123Subdomain(parent.Name)) > 0:
		return fmt.Errorf("prune.set %q must be a name of lower-case letters, digits, - and ., as a Secret's is", parent.Name)
	case parent.Namespace == "":
		return errors.New("prune needs a namespace for the set's parent, and never guesses one: set namespace or prune.namespace")
	case len(validation.IsDNS1123Label(parent.Namespace)) > 0:
		return fmt.Errorf("prune: %q is not the name of a namespace", parent.Namespace)
	}
	return nil
}

// conflictsWithPrune returns the task's options that cannot be combined with prune, sorted.
func (o *k8sOptions) conflictsWithPrune() []string {
	preconditions := o.DeleteOptions.Preconditions
	isSet := map[string]bool{
		"all_namespaces":               o.AllNamespaces,
		"continue_on_error":            o.ContinueOnError,
		"delete_all":                   o.DeleteAll,
		"delete_options.preconditions": preconditions.UID != nil || preconditions.ResourceVersion != nil,
		"generate_name":                o.GenerateName != "",
		"label_selectors":              o.LabelSelectors != nil,
		"state: patched":               o.State == apply.Patched,
		"subresource":                  o.Subresource != "",
	}
	maps.DeleteFunc(isSet, func(_ string, set bool) bool { return !set })
	return slices.Sorted(maps.Keys(isSet))
}

// definesObjects reports whether the task has an option that names or defines an object, even an empty or null one.
func (o *k8sOptions) definesObjects(t *task.Task) bool {
	hasValue := o.Kind != "" || o.Name != "" || o.Definition != nil || o.Src != nil || o.Template != nil
	isEmpty := t.ArgIsEmpty("name") || t.ArgIsEmpty("kind")
	isNull := t.ArgIsNull("kind", "name", "resource_definition", "definition", "inline", "src", "template")
	return hasValue || isEmpty || isNull
}

// checkSetNotEmpty rejects a task with prune that defines no object, unless it asks for the whole set to be deleted.
// The error also names an empty source, which is the likely cause.
func (o *k8sOptions) checkSetNotEmpty(ctx context.Context, loader *definitions.Loader, objects []*unstructured.Unstructured) error {
	if o.Prune == nil || len(objects) > 0 || o.State == apply.Absent || o.Prune.AllowEmpty {
		return nil
	}
	return errors.Join(loader.CheckComplete(ctx), errors.New("the task defines no object, so it would prune the whole set. "+
		"If that is meant, set prune.allow_empty, or use state: absent"))
}

// applySet applies the entries as the members of a set, prunes the former members, and reports both.
func applySet(
	ctx context.Context, t *task.Task, applier *apply.Applier, set prune.Set, entries []definitions.Entry, report definitions.Report,
) (ansible.Result, error) {
	outcome, runErr := applyset.Run(ctx, applier, set, definitions.ObjectsOf(entries))
	if outcome.Applied == nil && runErr != nil {
		return withSiblingsNote(t, ansible.Result{}, outcome, errors.Is(runErr, prune.ErrAskSiblings)), runErr
	}
	report.Pruned = outcome.Pruned
	result, err := report.Result(ctx, entries, outcome.Applied)
	if outcome.ParentChanged {
		result["changed"] = true
	}
	result["pruned"] = summarize(outcome.Pruned)
	if applier.Atomic {
		result, err = withRollback(result, err, outcome.Rollback)
	}
	if err != nil {
		runErr = fmt.Errorf("%w%s", err, outcome.NotPruned)
	}
	return withSiblingsNote(t, result, outcome, false), runErr
}

// withSiblingsNote adds the members that this run applied to its result. The action plugin passes them on to the task's other
// loop items and hosts. With ask, the plugin sends the task again, together with the members that those have applied.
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
