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
	"kubeplay/internal/predict"
	"kubeplay/internal/query"
)

// listBuilds returns the Build that source names, or all the builds of the BuildConfig that it names.
func (b Builder) listBuilds(ctx context.Context, source Source) ([]*unstructured.Unstructured, error) {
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

// isCancellable reports whether the build has not ended and is in one of the phases. An empty list allows any phase.
func isCancellable(build *unstructured.Unstructured, phases []string) bool {
	return !Ended(build) && (len(phases) == 0 || slices.Contains(phases, Phase(build)))
}

// cancelRequested reports whether the build has been asked to stop.
func cancelRequested(build *unstructured.Unstructured) bool {
	return nested.Bool(build.Object, "status", "cancelled")
}

// Cancel asks the source's unfinished builds to stop. If phases are given, it cancels only the builds in those phases. It
// returns a change for each build that it found, up to the first failure.
func (b Builder) Cancel(ctx context.Context, source Source, phases []string) (apply.ChangeSet, error) {
	builds, err := b.listBuilds(ctx, source)
	changes := apply.Each(ctx, builds, false, func(build *unstructured.Unstructured) *apply.Change {
		return b.cancel(ctx, build, phases)
	})
	if failed := changes.Failed(); len(failed) > 0 {
		err = failed[0].Err
	}
	return changes, cmp.Or(err, ctx.Err())
}

// cancel sets status.cancelled on one build, with a resourceVersion precondition. It writes nothing if the build is already
// cancelled, is not cancellable, or has been replaced by another of the same name.
func (b Builder) cancel(ctx context.Context, build *unstructured.Unstructured, phases []string) *apply.Change {
	write := edit.Of(b.client, b.builds, build)
	write.Done = func(_ context.Context, live *unstructured.Unstructured, _ bool) (bool, error) {
		return cancelRequested(live) || !isCancellable(live, phases) || live.GetUID() != build.GetUID(), nil
	}
	write.Send = func(ctx context.Context, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
		if b.preview {
			err := unstructured.SetNestedField(live.Object, true, "status", "cancelled")
			predict.Of(b.client).Updated(b.builds.GroupResource(), live)
			return live, err
		}
		patch := fmt.Appendf(nil, `{"metadata":{"resourceVersion":%q},"status":{"cancelled":true}}`, live.GetResourceVersion())
		return b.client.Objects(b.builds, b.namespace).Patch(ctx, build.GetName(), types.MergePatchType, patch, apply.PatchOptions(false))
	}
	after, written, err := write.Run(ctx, build)
	if err != nil {
		err = fmt.Errorf("Failed to cancel %s due to: %w", apply.Title(build), err)
	}
	return &apply.Change{
		Resource: b.builds, Object: after, Action: apply.PatchAction, Changed: written && cancelRequested(after), Err: err,
		Before: map[string]any{"cancelled": false}, After: map[string]any{"cancelled": true},
	}
}

// Stopping reports whether a build has been asked to stop, by this change or before it, and may not have ended.
func Stopping(change *apply.Change) bool {
	return change.Changed || (cancelRequested(change.Object) && !Ended(change.Object))
}
