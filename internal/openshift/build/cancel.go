package build

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"kubeplay/internal/apply"
	"kubeplay/internal/query"
)

// Of returns the named build, or a config's builds.
func (b Builder) Of(ctx context.Context, source Source) ([]*unstructured.Unstructured, error) {
	selection := query.Selection{Resource: b.builds, Namespace: b.namespace}
	if source.Kind == "Build" {
		selection.Name = source.Name
	}
	builds, err := query.List(ctx, b.client, selection)
	if err != nil {
		return nil, fmt.Errorf("Failed to retrieve the builds of %s %s/%s due to: %w", source.Kind, b.namespace, source.Name, err)
	}
	return slices.DeleteFunc(builds, func(build *unstructured.Unstructured) bool {
		return selection.Name == "" && ConfigOf(build) != source.Name
	}), nil
}

func inPhases(build *unstructured.Unstructured, phases []string) bool {
	return !Ended(build) && (len(phases) == 0 || slices.Contains(phases, Phase(build)))
}

// Cancelling reports whether the build has been asked to stop.
func Cancelling(build *unstructured.Unstructured) bool {
	cancelled, _, _ := unstructured.NestedBool(build.Object, "status", "cancelled")
	return cancelled
}

// Cancel asks a build to stop, unless someone has, or it has ended, or phases are given and it is in none.
// It returns the build as it is afterwards.
func (b Builder) Cancel(ctx context.Context, build *unstructured.Unstructured, phases []string) (after *unstructured.Unstructured, changed bool, err error) {
	objects := b.client.Objects(b.builds, b.namespace)
	after, changed, err = apply.Edit[*unstructured.Unstructured]{
		Client: b.client,
		Read: func(ctx context.Context) (*unstructured.Unstructured, error) {
			return objects.Get(ctx, build.GetName(), metav1.GetOptions{})
		},
		Done: func(_ context.Context, live *unstructured.Unstructured, _ bool) (bool, error) {
			return Cancelling(live) || !inPhases(live, phases) || live.GetUID() != build.GetUID(), nil
		},
		Send: func(ctx context.Context, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
			if b.preview {
				return live, unstructured.SetNestedField(live.Object, true, "status", "cancelled")
			}
			patch := fmt.Appendf(nil, `{"metadata":{"resourceVersion":%q},"status":{"cancelled":true}}`, live.GetResourceVersion())
			return objects.Patch(ctx, build.GetName(), types.MergePatchType, patch, metav1.PatchOptions{FieldManager: apply.FieldManager})
		},
	}.Run(ctx, build.DeepCopy())
	if err != nil {
		return nil, false, fmt.Errorf("Failed to cancel Build %s/%s due to: %w", b.namespace, build.GetName(), err)
	}
	return after, changed && Cancelling(after), nil
}
