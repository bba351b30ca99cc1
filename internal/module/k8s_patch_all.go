package module

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"kubeplay/internal/apply"
	"kubeplay/internal/base/notice"
	"kubeplay/internal/cluster"
)

// patchesOfAll gives each live object that the selector matches its own copy of each definition.
func (o *k8sOptions) patchesOfAll(ctx context.Context, t *task, client *cluster.Client, patches []*unstructured.Unstructured, selector labels.Selector) ([]entry, error) {
	if checkSelectors(o.LabelSelectors) != nil {
		return nil, errors.New("patch_all needs label_selectors, and none of them may be empty")
	}
	waits := o.waitForOptions
	waits.WaitForKind = o.WaitForKind && !t.CheckMode
	var entries []entry
	for _, patch := range patches {
		if patch.GetName() != "" || t.cameEmpty("name") {
			return nil, errors.New("patch_all patches what label_selectors match, so it takes no name: leave one of them out")
		}
		resource, err := waits.resolve(ctx, client, patch.GetAPIVersion(), patch.GetKind())
		if cluster.IsUnknownKind(err) && o.WaitForKind {
			notice.Warn(ctx, "The kind %s is not served yet, and check mode does not wait for it.", patch.GetKind())
			continue
		} else if err != nil {
			return nil, err
		}
		matches, err := apply.ForEachMatch(ctx, client, resource, patch, selector)
		if err != nil {
			return nil, fmt.Errorf("patch_all: %w", err)
		}
		for i := range matches {
			entries = append(entries, entry{objects: matches[i : i+1], listed: true})
		}
	}
	return entries, nil
}
