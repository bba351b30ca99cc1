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
)

// without returns a copy of a stream that lacks the revisions, and any tag that is left with nothing to say.
func without(object *unstructured.Unstructured, dropped sets.Set[revision]) (stream, error) {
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

// trimStreams writes the streams' histories until one fails, and returns those that it wrote.
func (p *Plan) trimStreams(ctx context.Context, client *cluster.Client) (done apply.ChangeSet, err error) {
	for _, change := range p.Streams {
		written, err := p.trim(ctx, client, change)
		if err != nil && !apierrors.IsNotFound(err) {
			return done, apply.Failure("update", change.Title(), err, "")
		} else if written {
			done = append(done, change)
		}
	}
	return done, nil
}

// trim takes only the planned revisions from a stream that has changed since, so that a new push stays.
// It updates, and doesn't patch, since the role system:image-pruner allows no more.
func (p *Plan) trim(ctx context.Context, client *cluster.Client, change *apply.Change) (written bool, err error) {
	planned := change.Object
	write := edit.Of(client, change.Resource, change.Object)
	var remainder stream
	write.Done = func(_ context.Context, live *unstructured.Unstructured, lost bool) (_ bool, err error) {
		remainder, err = without(live, p.dropped[planned.GetNamespace()+"/"+planned.GetName()])
		if err != nil {
			return false, err
		}
		return live.GetUID() != planned.GetUID() || lost && reflect.DeepEqual(remainder.object.Object["status"], live.Object["status"]), nil
	}
	write.Send = func(ctx context.Context, _ *unstructured.Unstructured) (*unstructured.Unstructured, error) {
		return client.Objects(change.Resource, planned.GetNamespace()).UpdateStatus(ctx, remainder.object, metav1.UpdateOptions{FieldManager: apply.FieldManager})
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
