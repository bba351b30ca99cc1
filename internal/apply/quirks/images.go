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

// findTag builds an ImageStreamTag from its ImageStream, since a get of a tag that has no image yet returns NotFound.
// cause is that get's error, and is returned unless it is NotFound. The tag is nil if the stream does not list it either.
func findTag(ctx context.Context, client *cluster.Client, target Target, cause error) (*unstructured.Unstructured, error) {
	if !apierrors.IsNotFound(cause) {
		return nil, cause
	}
	streamName, tagName, _ := strings.Cut(target.Name, ":")
	if streamName == "" {
		return nil, nil
	}
	stream, err := getParent(ctx, client, target, "imagestreams", streamName)
	if err != nil || stream == nil {
		return nil, err
	}
	spec := findEntry(nested.Maps(stream.Object, "spec", "tags"), tagName, "name")
	if spec == nil && findEntry(nested.Maps(stream.Object, "status", "tags"), tagName, "tag") == nil {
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
	image, err := getParent(ctx, client, target, "images", digest)
	if err != nil || image == nil {
		return nil, err
	}
	signature := findEntry(nested.Maps(image.Object, "signatures"), target.Name, "metadata", "name")
	if signature == nil {
		return nil, nil
	}
	return target.object(signature), nil
}

// findEntry returns the first entry that has the name at this path, or nil.
func findEntry(entries []map[string]any, name string, path ...string) map[string]any {
	for _, entry := range entries {
		if nested.Text(entry, path...) == name {
			return entry
		}
	}
	return nil
}

// object returns an object made of the fields, with the target's kind, namespace and name.
func (t Target) object(fields map[string]any) *unstructured.Unstructured {
	object := &unstructured.Unstructured{Object: fields}
	object.SetAPIVersion(t.Resource.APIVersion())
	object.SetKind(t.Resource.Kind)
	object.SetNamespace(t.Namespace)
	object.SetName(t.Name)
	return object
}

// keepTagAnnotations copies an ImageStreamTag's annotations to tag.annotations, since a create stores only those
// (openshift/openshift-apiserver#656).
func keepTagAnnotations(object *unstructured.Unstructured) {
	if _, ok := object.Object["tag"].(map[string]any); !ok {
		return
	}
	for key, value := range object.GetAnnotations() {
		if nested.Value(object.Object, "tag", "annotations") == nil {
			unstructured.RemoveNestedField(object.Object, "tag", "annotations")
		}
		_ = unstructured.SetNestedField(object.Object, value, "tag", "annotations", key) // The server reports a malformed field.
	}
}

// writableOfTag returns the tag, labels and annotations of an ImageStreamTag. The server derives the rest from the stream
// and the image, and findTag cannot supply it.
func writableOfTag(content map[string]any) map[string]any {
	writable := map[string]any{"tag": content["tag"]}
	for _, field := range []string{"labels", "annotations"} {
		if values := nested.Map(content, "metadata", field); len(values) > 0 {
			writable[field] = values
		}
	}
	return writable
}

// discardedMetadata returns the paths of the definition's labels and annotations that the live object lacks, or has with
// another value.
func discardedMetadata(desired, live *unstructured.Unstructured) (fields []string) {
	for _, field := range []string{"labels", "annotations"} {
		given, _, _ := unstructured.NestedStringMap(desired.Object, "metadata", field)
		for _, key := range slices.Sorted(maps.Keys(given)) {
			if nested.Text(live.Object, "metadata", field, key) != given[key] {
				fields = append(fields, "metadata."+field+"."+key)
			}
		}
	}
	return fields
}
