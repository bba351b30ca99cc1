package testopenshift

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strings"

	imagev1 "github.com/openshift/api/image/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Both kinds of tag are views of their stream, and have its UID and resourceVersion.
// As in OpenShift 4.15, a dry run is a real write, and a list applies its field selector to the streams.
var (
	streamTags = metav1.APIResource{Name: "imagestreamtags", Kind: "ImageStreamTag", Namespaced: true, Verbs: viewVerbs}
	imageTags  = metav1.APIResource{Name: "imagetags", Kind: "ImageTag", Namespaced: true, Verbs: viewVerbs}
)

// tagKind serves ImageStreamTags or ImageTags. Its functions are what differs between the two kinds.
type tagKind[T any] struct {
	*Server
	resource metav1.APIResource
	// show returns the tag, and whether it can be read.
	show func(stream *imagev1.ImageStream, tag string) (*T, bool)
	// admit returns a written tag's metadata, and what the stream is to store. old is nil for a create.
	admit func(object, old *T) (metav1.ObjectMeta, *imagev1.TagReference, *field.Error)
}

func init() {
	features = append(features, func(s *Server) {
		tagKind[imagev1.ImageStreamTag]{s, streamTags, showStreamTag, admitStreamTag}.serve()
		tagKind[imagev1.ImageTag]{s, imageTags, showImageTag, admitImageTag}.serve()
	})
}

// showStreamTag returns a tag as an ImageStreamTag. It is not readable until it has an image.
func showStreamTag(stream *imagev1.ImageStream, name string) (*imagev1.ImageStreamTag, bool) {
	shown := &imagev1.ImageStreamTag{Tag: specOf(stream, name), LookupPolicy: stream.Spec.LookupPolicy, ObjectMeta: metav1.ObjectMeta{
		Name: stream.Name + ":" + name, Namespace: stream.Namespace, Labels: stream.Labels,
		UID: stream.UID, ResourceVersion: stream.ResourceVersion, CreationTimestamp: stream.CreationTimestamp,
	}}
	if shown.Tag != nil {
		shown.Annotations = shown.Tag.Annotations
	}
	newest := newestImage(stream, name)
	if newest != nil {
		shown.Image.Name = newest.Image
		shown.Image.DockerImageReference = newest.DockerImageReference
	}
	return shown, newest != nil
}

// admitStreamTag validates a written ImageStreamTag.
// A create discards its labels and annotations, and an update stores the annotations.
func admitStreamTag(tag, old *imagev1.ImageStreamTag) (metav1.ObjectMeta, *imagev1.TagReference, *field.Error) {
	if old == nil {
		if tag.Tag != nil && tag.Tag.Annotations != nil && !equality.Semantic.DeepEqual(tag.Tag.Annotations, tag.Annotations) {
			return tag.ObjectMeta, nil, field.Invalid(field.NewPath("tag", "annotations"), "<map>",
				"tag annotations must not be provided or must be equal to the object meta annotations")
		}
		return tag.ObjectMeta, tag.Tag, nil
	}
	if len(tag.ManagedFields) > 0 || len(tag.Labels) > 0 && !equality.Semantic.DeepEqual(tag.Labels, old.Labels) {
		return tag.ObjectMeta, nil, field.Invalid(field.NewPath("metadata"), "", "may not update fields other than metadata.annotations")
	}
	stored := cmp.Or(tag.Tag, old.Tag)
	if stored != nil {
		stored.Annotations = tag.Annotations
	}
	return tag.ObjectMeta, stored, nil
}

// showImageTag returns a tag as an ImageTag, with all of the stream's metadata. It is readable even if it has no image.
func showImageTag(stream *imagev1.ImageStream, name string) (*imagev1.ImageTag, bool) {
	shown := &imagev1.ImageTag{ObjectMeta: stream.ObjectMeta, Spec: specOf(stream, name), Status: historyOf(stream, name)}
	shown.Name = stream.Name + ":" + name
	shown.ManagedFields = nil
	return shown, shown.Spec != nil || shown.Status != nil
}

// admitImageTag validates a written ImageTag. An update may change only the spec.
func admitImageTag(tag, old *imagev1.ImageTag) (metav1.ObjectMeta, *imagev1.TagReference, *field.Error) {
	same := equality.Semantic.DeepEqual
	if old != nil && (len(tag.ManagedFields) > 0 || !same(tag.Labels, old.Labels) || !same(tag.Annotations, old.Annotations)) {
		return tag.ObjectMeta, nil, field.Invalid(field.NewPath("metadata"), "", "may not update fields other than spec")
	}
	return tag.ObjectMeta, tag.Spec, nil
}

// specOf returns a copy of a tag's entry in the stream's spec, or nil.
func specOf(stream *imagev1.ImageStream, name string) *imagev1.TagReference {
	index := slices.IndexFunc(stream.Spec.Tags, func(tag imagev1.TagReference) bool { return tag.Name == name })
	if index < 0 {
		return nil
	}
	return stream.Spec.Tags[index].DeepCopy()
}

// serve registers the kind's handlers.
func (k tagKind[T]) serve() {
	view[T]{
		group: "image", resource: k.resource, get: k.get, list: k.list, update: k.write, remove: k.remove,
		create: func(r *http.Request, object *T) (*T, error) { return k.write(r, object, nil) },
		base: func(r *http.Request) (*T, error) {
			stream, tag, err := k.streamOf(r, r.PathValue("name"))
			shown, _ := k.show(stream, tag)
			return shown, err
		},
	}.register(k.Server)
}

// streamOf returns the stream and the tag that STREAM:TAG names. The stream is a new, empty one if it does not exist.
func (k tagKind[T]) streamOf(r *http.Request, id string) (stream *imagev1.ImageStream, tag string, err error) {
	name, tag, _ := strings.Cut(id, ":")
	stream, err = k.getStream(r.Context(), r.PathValue("namespace"), name)
	if err != nil {
		stream = newStream(r.PathValue("namespace"), name)
	}
	if tag == "" {
		return stream, "", apierrors.NewBadRequest(k.resource.Kind + "s must be retrieved with <name>:<tag>")
	}
	if apierrors.IsNotFound(err) {
		err = nil
	}
	return stream, tag, err
}

// get returns the tag that the request names, or a 404 if it is not readable.
func (k tagKind[T]) get(r *http.Request) (*T, error) {
	stream, tag, err := k.streamOf(r, r.PathValue("name"))
	if err != nil {
		return nil, err
	}
	shown, readable := k.show(stream, tag)
	if !readable {
		return nil, apierrors.NewNotFound(imagev1.Resource(k.resource.Name), r.PathValue("name"))
	}
	return shown, nil
}

// list returns the readable tags of each stream that the request's selectors match.
func (k tagKind[T]) list(r *http.Request) (tags []*T, err error) {
	options := metav1.ListOptions{FieldSelector: r.URL.Query().Get("fieldSelector"), LabelSelector: r.URL.Query().Get("labelSelector")}
	client := k.objects("image", "imagestreams").Namespace(r.PathValue("namespace"))
	streams, err := toTyped[imagev1.ImageStreamList](client.List(r.Context(), options))
	if err != nil {
		return nil, err
	}
	for _, stream := range streams.Items {
		names := sets.New[string]()
		for _, tag := range stream.Spec.Tags {
			names.Insert(tag.Name)
		}
		for _, history := range stream.Status.Tags {
			names.Insert(history.Tag)
		}
		for _, name := range sets.List(names) {
			if shown, ok := k.show(&stream, name); ok {
				tags = append(tags, shown)
			}
		}
	}
	return tags, nil
}

// write creates or updates a tag, and creates its stream if needed. old is nil for a create.
func (k tagKind[T]) write(r *http.Request, object, old *T) (*T, error) {
	metadata, spec, fieldErr := k.admit(object, old)
	stream, tag, err := k.streamOf(r, metadata.Name)
	resource := imagev1.Resource(k.resource.Name)
	switch {
	case err != nil:
		return nil, err
	case fieldErr != nil:
		return nil, invalid(imagev1.GroupVersion.WithKind(k.resource.Kind).GroupKind(), metadata.Name, fieldErr)
	case old == nil && specOf(stream, tag) != nil:
		return nil, apierrors.NewAlreadyExists(resource, metadata.Name)
	case old != nil && metadata.ResourceVersion != "" && metadata.ResourceVersion != stream.ResourceVersion:
		return nil, apierrors.NewConflict(resource, metadata.Name, errors.New("another caller has updated the resource version"))
	}
	stream.Spec.Tags = slices.DeleteFunc(stream.Spec.Tags, func(other imagev1.TagReference) bool { return other.Name == tag })
	if spec != nil {
		spec.Name = tag
		spec.ReferencePolicy.Type = cmp.Or(spec.ReferencePolicy.Type, imagev1.SourceTagReferencePolicy)
		stream.Spec.Tags = append(stream.Spec.Tags, *spec)
	}
	stream, err = k.saveStream(r.Context(), stream)
	if err != nil {
		return nil, err
	}
	shown, _ := k.show(stream, tag)
	return shown, nil
}

// remove deletes a tag from both the spec and the status of its stream.
func (k tagKind[T]) remove(r *http.Request, _ metav1.DeleteOptions) error {
	stream, tag, err := k.streamOf(r, r.PathValue("name"))
	if err != nil {
		return err
	}
	if specOf(stream, tag) == nil && historyOf(stream, tag) == nil {
		return apierrors.NewNotFound(imagev1.Resource(k.resource.Name), r.PathValue("name"))
	}
	stream.Spec.Tags = slices.DeleteFunc(stream.Spec.Tags, func(other imagev1.TagReference) bool { return other.Name == tag })
	stream.Status.Tags = slices.DeleteFunc(stream.Status.Tags, func(history imagev1.NamedTagEventList) bool { return history.Tag == tag })
	_, err = k.saveStream(r.Context(), stream)
	return err
}
