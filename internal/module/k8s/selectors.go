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

// deletesAll reports whether delete_all takes effect. It does not if the task names or defines an object, which it must not widen.
func (o *k8sOptions) deletesAll() bool {
	return o.DeleteAll && o.State == apply.Absent && o.Name == "" && o.Definition == nil && !o.HasSrc() && o.Template == nil
}

// checkAllNamespaces rejects all_namespaces unless the task deletes by selector or with delete_all, and has no narrower option.
func (o *k8sOptions) checkAllNamespaces(t *task.Task, selector labels.Selector) error {
	if !o.AllNamespaces {
		return nil
	}
	if o.State != apply.Absent || selector.Empty() && !o.deletesAll() {
		return errors.New("all_namespaces needs state: absent, with label_selectors or delete_all")
	}
	// An empty option counts too, since it was meant to narrow the task.
	for _, option := range []string{"name", "namespace", "resource_definition", "definition", "inline", "src", "template"} {
		if t.ArgIsPresent(option) {
			return fmt.Errorf("all_namespaces cannot be combined with %s: leave one of them out", option)
		}
	}
	return nil
}

// selectEntries applies label_selectors, delete_all and patch_all to the definitions, and returns what the task is to work on.
// In a delete without a name, and with patch_all, the selector chooses live objects. In other writes it filters the definitions.
func (o *k8sOptions) selectEntries(
	ctx context.Context, t *task.Task, client *cluster.Client, objects []*unstructured.Unstructured, selector labels.Selector,
) ([]definitions.Entry, error) {
	if o.DeleteAll && !o.deletesAll() {
		notice.Warn(ctx, "delete_all has no effect unless state is absent and no name or definition is given.")
	}
	if o.PatchAll {
		return o.patchAllEntries(ctx, t, client, objects, selector)
	}
	var entries []definitions.Entry
	for _, object := range objects {
		selectsLive := !selector.Empty() && object.GetName() == ""
		switch {
		case o.State == apply.Patched && selectsLive:
			return nil, errors.New("state: patched has label_selectors and no name, so it would patch nothing. " +
				"To patch every live object that they match, set patch_all: true")
		case o.deletesAll() || o.State == apply.Absent && selectsLive:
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
