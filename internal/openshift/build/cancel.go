package build

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"kubeplay/internal/apply"
	"kubeplay/internal/base/nested"
	"kubeplay/internal/cluster/edit"
	"kubeplay/internal/query"
)

// of returns the named build, or a config's builds.
func (b Builder) of(ctx context.Context, source Source) ([]*unstructured.Unstructured, error) {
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

// cancelling reports whether the build has been asked to stop.
func cancelling(build *unstructured.Unstructured) bool {
	return nested.Bool(build.Object, "status", "cancelled")
}

// Cancel asks a source's builds to stop, but none that has ended or, if phases are given, is in none of them.
// It has a change for each build that it found, up to the first failure.
func (b Builder) Cancel(ctx context.Context, source Source, phases []string) (apply.ChangeSet, error) {
	builds, err := b.of(ctx, source)
	changes := apply.Each(ctx, builds, false, func(build *unstructured.Unstructured) *apply.Change { return b.cancel(ctx, build, phases) })
	if failed := changes.Failed(); len(failed) > 0 {
		err = failed[0].Err
	}
	return changes, cmp.Or(err, ctx.Err())
}

func (b Builder) cancel(ctx context.Context, build *unstructured.Unstructured, phases []string) *apply.Change {
	write := edit.Of(b.client, b.builds, build)
	write.Done = func(_ context.Context, live *unstructured.Unstructured, _ bool) (bool, error) {
		return cancelling(live) || !inPhases(live, phases) || live.GetUID() != build.GetUID(), nil
	}
	write.Send = func(ctx context.Context, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
		if b.preview {
			return live, unstructured.SetNestedField(live.Object, true, "status", "cancelled")
		}
		patch := fmt.Appendf(nil, `{"metadata":{"resourceVersion":%q},"status":{"cancelled":true}}`, live.GetResourceVersion())
		return b.client.Objects(b.builds, b.namespace).Patch(ctx, build.GetName(), types.MergePatchType, patch, apply.PatchOptions(false))
	}
	after, written, err := write.Run(ctx, build)
	if err != nil {
		err = fmt.Errorf("Failed to cancel %s due to: %w", apply.Title(build), err)
	}
	return &apply.Change{
		Resource: b.builds, Object: after, Action: apply.PatchAction, Changed: written && cancelling(after), Err: err,
		Before: map[string]any{"cancelled": false}, After: map[string]any{"cancelled": true},
	}
}

// Stopping reports whether a build has been asked to stop, by this change or before it, and may not have ended.
func Stopping(change *apply.Change) bool {
	return change.Changed || cancelling(change.Object) && !Ended(change.Object)
}
