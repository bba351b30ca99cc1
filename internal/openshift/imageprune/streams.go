package imageprune

import (
	"context"
	"reflect"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"kubeplay/internal/apply"
	"kubeplay/internal/cluster"
	"kubeplay/internal/cluster/edit"
	"kubeplay/internal/predict"
)

// withoutRevisions returns a copy of a stream without the dropped revisions. A tag that loses all its revisions is removed too,
// unless it has conditions.
func withoutRevisions(object *unstructured.Unstructured, dropped sets.Set[revision]) (stream, error) {
	var before stream
	if err := decode(object, &before.ImageStream); err != nil {
		return stream{}, err
	}
	after := stream{object: object.DeepCopy()}
	status, _ := after.object.Object["status"].(map[string]any)
	tags, _ := status["tags"].([]any)
	for i, tag := range slices.Backward(before.Status.Tags) {
		fields, _ := tags[i].(map[string]any)
		items, _ := fields["items"].([]any)
		for j, event := range slices.Backward(tag.Items) {
			if dropped.Has(revisionOf(tag.Tag, event)) {
				items = slices.Delete(items, j, j+1)
				fields["items"] = items
			}
		}
		if len(items) == 0 && len(tag.Items) > 0 && len(tag.Conditions) == 0 {
			tags = slices.Delete(tags, i, i+1)
			status["tags"] = tags
		}
	}
	return after, decode(after.object, &after.ImageStream)
}

// Predict shows the planned streams to the later tasks of a --check run.
func (p *Plan) Predict(client *cluster.Client) {
	for _, change := range p.Streams {
		predict.Of(client).Updated(change.Resource.GroupResource(), change.Object)
	}
}

// trimStreams updates the planned streams until one fails, and returns the changes that it wrote. A deleted stream is skipped.
func (p *Plan) trimStreams(ctx context.Context, client *cluster.Client) (done apply.ChangeSet, err error) {
	for _, change := range p.Streams {
		written, err := p.trim(ctx, client, change)
		if err != nil && !apierrors.IsNotFound(err) {
			return done, apply.Failure("update", change.Title(), err, "")
		}
		if written {
			done = append(done, change)
		}
	}
	return done, nil
}

// trim removes the planned revisions from the current version of a stream, so that a push since the plan is kept. It uses an
// update, since the role system:image-pruner may not patch.
func (p *Plan) trim(ctx context.Context, client *cluster.Client, change *apply.Change) (written bool, err error) {
	planned := change.Object
	write := edit.Of(client, change.Resource, change.Object)
	var remainder stream
	write.Done = func(_ context.Context, live *unstructured.Unstructured, lost bool) (_ bool, err error) {
		remainder, err = withoutRevisions(live, p.dropped[planned.GetNamespace()+"/"+planned.GetName()])
		if err != nil {
			return false, err
		}
		replaced := live.GetUID() != planned.GetUID()
		alreadyTrimmed := lost && reflect.DeepEqual(remainder.object.Object["status"], live.Object["status"])
		return replaced || alreadyTrimmed, nil
	}
	write.Send = func(ctx context.Context, _ *unstructured.Unstructured) (*unstructured.Unstructured, error) {
		options := metav1.UpdateOptions{FieldManager: apply.FieldManager}
		return client.Objects(change.Resource, planned.GetNamespace()).UpdateStatus(ctx, remainder.object, options)
	}
	current, err := write.Read(ctx)
	if err != nil {
		return false, err
	}
	current, written, err = write.Run(ctx, current)
	if written {
		change.Object = current
		change.After["status"] = current.Object["status"]
	}
	return written, err
}
