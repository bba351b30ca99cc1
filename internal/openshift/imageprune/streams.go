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
	"kubeplay/internal/openshift/prune"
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

// TrimStreams writes the streams' histories until one fails, and returns those that it wrote.
func (p *Plan) TrimStreams(ctx context.Context, client *cluster.Client) (done prune.Plan, err error) {
	for _, step := range p.Streams {
		written, err := p.trim(ctx, client, step)
		if err != nil && !apierrors.IsNotFound(err) {
			return done, apply.Failure("update", apply.Title(step.Object), err, "")
		}
		if written != nil {
			done.Trim(step.Resource, step.Object, written)
		}
	}
	return done, nil
}

// trim takes only the planned revisions from a stream that has changed since, so that a new push stays.
// It updates, and doesn't patch, since the role system:image-pruner allows no more.
func (p *Plan) trim(ctx context.Context, client *cluster.Client, step prune.Step) (written *unstructured.Unstructured, err error) {
	namespace, name := step.Object.GetNamespace(), step.Object.GetName()
	streams := client.Objects(step.Resource, namespace)
	read := func(ctx context.Context) (*unstructured.Unstructured, error) {
		return streams.Get(ctx, name, metav1.GetOptions{})
	}
	current, err := read(ctx)
	if err != nil {
		return nil, err
	}
	var wanted *unstructured.Unstructured
	written, changed, err := apply.Edit[*unstructured.Unstructured]{
		Client: client, Read: read,
		Done: func(_ context.Context, live *unstructured.Unstructured, lost bool) (bool, error) {
			remainder, err := without(live, p.dropped[namespace+"/"+name])
			if err != nil {
				return false, err
			}
			wanted = remainder.object
			return live.GetUID() != step.Object.GetUID() || lost && reflect.DeepEqual(wanted.Object["status"], live.Object["status"]), nil
		},
		Send: func(ctx context.Context, _ *unstructured.Unstructured) (*unstructured.Unstructured, error) {
			return streams.UpdateStatus(ctx, wanted, metav1.UpdateOptions{FieldManager: apply.FieldManager})
		},
	}.Run(ctx, current)
	if !changed {
		return nil, err
	}
	return written, nil
}
