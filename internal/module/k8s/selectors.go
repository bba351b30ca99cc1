package k8s

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"kubeplay/internal/apply"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/cluster"
	"kubeplay/internal/task"
	"kubeplay/internal/task/definitions"
)

// deletesAll is false if the task names or defines an object, which delete_all must not widen.
func (o *k8sOptions) deletesAll() bool {
	return o.DeleteAll && o.State == apply.Absent && o.Name == "" && o.Definition == nil && !o.HasSrc() && o.Template == nil
}

// checkAllNamespaces rejects all_namespaces wherever the task also says something narrower.
func (o *k8sOptions) checkAllNamespaces(t *task.Task, selector labels.Selector) error {
	if !o.AllNamespaces {
		return nil
	}
	if o.State != apply.Absent || selector.Empty() && !o.deletesAll() {
		return errors.New("all_namespaces needs state: absent, with label_selectors or delete_all")
	}
	// An empty one counts too, since it was meant to narrow the task.
	for _, option := range []string{"name", "namespace", "resource_definition", "definition", "inline", "src", "template"} {
		if t.ArgIsPresent(option) {
			return fmt.Errorf("all_namespaces cannot be combined with %s: leave one of them out", option)
		}
	}
	return nil
}

// entries applies the selectors: they choose live objects to delete or to patch, and otherwise filter the definitions.
func (o *k8sOptions) entries(
	ctx context.Context, t *task.Task, client *cluster.Client, objects []*unstructured.Unstructured, selector labels.Selector,
) ([]definitions.Entry, error) {
	if o.DeleteAll && !o.deletesAll() {
		notice.Warn(ctx, "delete_all has no effect unless state is absent and no name or definition is given.")
	}
	if o.PatchAll {
		return o.patchesOfAll(ctx, t, client, objects, selector)
	}
	var entries []definitions.Entry
	for _, object := range objects {
		selects := !selector.Empty() && object.GetName() == ""
		switch {
		case o.State == apply.Patched && selects:
			return nil, errors.New("state: patched has label_selectors and no name, so it would patch nothing. " +
				"To patch every live object that they match, set patch_all: true")
		case o.deletesAll() || o.State == apply.Absent && selects:
			matches, err := apply.Matching(ctx, client, object, selector, o.AllNamespaces)
			if err != nil {
				return nil, err
			}
			if o.deletesAll() {
				return definitions.EntriesOf(matches), nil
			}
			entries = append(entries, definitions.Entry{Objects: matches, Selected: true})
		case o.State != apply.Absent && !selector.Matches(labels.Set(object.GetLabels())):
			entries = append(entries, definitions.Entry{Filtered: definitions.FilteredMessage(object)})
		default:
			entries = append(entries, definitions.Entry{Objects: []*unstructured.Unstructured{object}})
		}
	}
	return entries, nil
}
