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
	"kubeplay/internal/task/options"
)

// patchAllEntries returns the entries for patch_all: a copy of each patch for each live object that the selector matches.
func (o *k8sOptions) patchAllEntries(
	ctx context.Context, t *task.Task, client *cluster.Client, patches []*unstructured.Unstructured, selector labels.Selector,
) ([]definitions.Entry, error) {
	if options.CheckSelectors(o.LabelSelectors) != nil {
		return nil, errors.New("patch_all needs label_selectors, and none of them may be empty")
	}
	waiting := o.WaitingFor
	waiting.WaitForKind = o.WaitForKind && !t.CheckMode
	var entries []definitions.Entry
	for _, patch := range patches {
		if patch.GetName() != "" || t.ArgIsEmpty("name") {
			return nil, errors.New("patch_all patches what label_selectors match, so it takes no name: leave one of them out")
		}
		resource, err := waiting.ResolveKind(ctx, client, patch.GetAPIVersion(), patch.GetKind())
		if cluster.IsUnknownKind(err) && o.WaitForKind {
			notice.Warn(ctx, "The kind %s is not served yet, and check mode does not wait for it.", patch.GetKind())
			continue
		}
		if err != nil {
			return nil, err
		}
		matches, err := apply.ForEachMatch(ctx, client, resource, patch, selector)
		if err != nil {
			return nil, fmt.Errorf("patch_all: %w", err)
		}
		for i := range matches {
			entries = append(entries, definitions.Entry{Objects: matches[i : i+1], AlwaysListed: true})
		}
	}
	return entries, nil
}
