package module

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"kubeplay/internal/ansible"
	"kubeplay/internal/apply"
	"kubeplay/internal/apply/applyset"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/redact"
)

type pruneOptions struct {
	Allow      []string `option:"allow"`
	AllowEmpty bool     `option:"allow_empty"`
	Namespace  *string  `option:"namespace"`
	Set        string   `option:"set"`
}

func (o *k8sOptions) set() apply.Set {
	return apply.Set{Parent: applyset.Parent{Namespace: *cmp.Or(o.Prune.Namespace, &o.Namespace), Name: o.Prune.Set}, Allow: o.Prune.Allow}
}

// checkPrune refuses each option with which a run could leave out a member, or take in an object that it did not define.
func (o *k8sOptions) checkPrune(t *task) error {
	if o.Prune == nil {
		return nil
	}
	clashes := map[string]bool{
		"label_selectors": o.LabelSelectors != nil, "continue_on_error": o.ContinueOnError, "generate_name": o.GenerateName != "",
		"state: patched": o.State == apply.Patched, "subresource": o.Subresource != "", "delete_all": o.DeleteAll, "all_namespaces": o.AllNamespaces,
		"delete_options.preconditions": o.DeleteOptions.Preconditions.UID != nil || o.DeleteOptions.Preconditions.ResourceVersion != nil,
	}
	maps.DeleteFunc(clashes, func(_ string, given bool) bool { return !given })
	defines := o.Kind != "" || o.Name != "" || o.Definition != nil || o.Src != nil || o.Template != nil || t.cameEmpty("name") || t.cameEmpty("kind") ||
		t.cameNull("kind", "name", "resource_definition", "definition", "inline", "src", "template")
	switch parent := o.set().Parent; {
	case len(clashes) > 0:
		return fmt.Errorf("prune cannot stand beside %s: it needs each run to apply the whole set", strings.Join(slices.Sorted(maps.Keys(clashes)), " or "))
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
func (t *task) applySet(ctx context.Context, applier *apply.Applier, set apply.Set, entries []entry, hidden redact.HiddenFields) (ansible.Result, error) {
	outcome, failure := applier.RunSet(ctx, set, objectsOf(entries))
	if outcome.Applied == nil && failure != nil {
		return nil, failure
	}
	result, err := t.reportEntries(ctx, applier, entries, outcome.Applied, hidden)
	all := slices.Concat(outcome.Applied, outcome.Pruned)
	if len(outcome.Pruned) > 0 {
		maps.Copy(result, t.resultOf(all))
		for _, source := range t.emptySources {
			notice.Warn(ctx, "%s holds no object, so whatever it held before counts as dropped.", source)
		}
	}
	if outcome.ParentChanged {
		result["changed"] = true
	}
	result["pruned"], result["changes"] = summary(outcome.Pruned, false), summary(all, true)
	if err != nil {
		return result, fmt.Errorf("%w\nNothing was pruned.", err)
	}
	return result, failure
}
