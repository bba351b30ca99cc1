package quirks

import (
	"context"
	"maps"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/base/nested"
	"kubeplay/internal/cluster"
)

const (
	tagLabelsRemedy   = "An ImageStreamTag shows the labels of its ImageStream, and has none of its own. Label the stream."
	tagMetadataRemedy = "An ImageTag shows the labels and annotations of its ImageStream. Write them to the stream, or to spec.annotations."
)

// findTag finds an ImageStreamTag that has no image yet. Until it has one, only its stream shows it.
func findTag(ctx context.Context, client *cluster.Client, target Target, cause error) (*unstructured.Unstructured, error) {
	if !apierrors.IsNotFound(cause) {
		return nil, cause
	}
	streamName, tagName, _ := strings.Cut(target.Name, ":")
	if streamName == "" {
		return nil, nil
	}
	stream, err := getHolder(ctx, client, target, "imagestreams", streamName)
	if err != nil || stream == nil {
		return nil, err
	}
	spec := entryOf(nested.Maps(stream.Object, "spec", "tags"), tagName, "name")
	if spec == nil && entryOf(nested.Maps(stream.Object, "status", "tags"), tagName, "tag") == nil {
		return nil, nil
	}
	tag := target.object(map[string]any{"tag": nil})
	tag.SetUID(stream.GetUID())
	tag.SetResourceVersion(stream.GetResourceVersion())
	tag.SetCreationTimestamp(stream.GetCreationTimestamp())
	tag.SetLabels(stream.GetLabels())
	if spec != nil {
		annotations, _, _ := unstructured.NestedStringMap(spec, "annotations")
		tag.SetAnnotations(annotations)
		tag.Object["tag"] = spec
	}
	return tag, nil
}

// findSignature finds an ImageSignature in its Image, since the kind itself has no GET.
func findSignature(ctx context.Context, client *cluster.Client, target Target, _ error) (*unstructured.Unstructured, error) {
	digest, _, qualified := strings.Cut(target.Name, "@")
	if !qualified || digest == "" {
		return nil, ErrUnreadable // The server rejects the write, and says what a name looks like.
	}
	image, err := getHolder(ctx, client, target, "images", digest)
	if err != nil || image == nil {
		return nil, err
	}
	signature := entryOf(nested.Maps(image.Object, "signatures"), target.Name, "metadata", "name")
	if signature == nil {
		return nil, nil
	}
	return target.object(signature), nil
}

func entryOf(entries []map[string]any, name string, path ...string) map[string]any {
	for _, entry := range entries {
		if nested.Text(entry, path...) == name {
			return entry
		}
	}
	return nil
}

// object gives fields the target's kind and name.
func (t Target) object(fields map[string]any) *unstructured.Unstructured {
	object := &unstructured.Unstructured{Object: fields}
	object.SetAPIVersion(t.Resource.APIVersion())
	object.SetKind(t.Resource.Kind)
	object.SetNamespace(t.Namespace)
	object.SetName(t.Name)
	return object
}

// keepTagAnnotations repeats the annotations under tag, which is all that a create stores (openshift/openshift-apiserver#656).
func keepTagAnnotations(object *unstructured.Unstructured) {
	if _, ok := object.Object["tag"].(map[string]any); !ok {
		return
	}
	for key, value := range object.GetAnnotations() {
		if nested.Value(object.Object, "tag", "annotations") == nil {
			unstructured.RemoveNestedField(object.Object, "tag", "annotations")
		}
		_ = unstructured.SetNestedField(object.Object, value, "tag", "annotations", key) // The server names a wrong shape.
	}
}

// writableOfTag leaves out what the server derives from the stream and the image, which findTag cannot supply.
func writableOfTag(content map[string]any) map[string]any {
	writable := map[string]any{"tag": content["tag"]}
	for _, field := range []string{"labels", "annotations"} {
		if values := nested.Map(content, "metadata", field); len(values) > 0 {
			writable[field] = values
		}
	}
	return writable
}

func discardedMetadata(wanted, live *unstructured.Unstructured) (fields []string) {
	for _, field := range []string{"labels", "annotations"} {
		given, _, _ := unstructured.NestedStringMap(wanted.Object, "metadata", field)
		for _, key := range slices.Sorted(maps.Keys(given)) {
			if nested.Text(live.Object, "metadata", field, key) != given[key] {
				fields = append(fields, "metadata."+field+"."+key)
			}
		}
	}
	return fields
}
