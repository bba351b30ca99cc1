package testopenshift

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"strings"

	imagev1 "github.com/openshift/api/image/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"kubeplay/internal/base/nested"
)

func init() {
	features = append(features, func(s *Server) {
		s.admit("image", "imagestreams", admission{check: s.admitStream, stored: s.followAliases})
	})
}

func newStream(namespace, name string) *imagev1.ImageStream {
	return &imagev1.ImageStream{
		TypeMeta:   metav1.TypeMeta{APIVersion: imagev1.GroupVersion.String(), Kind: "ImageStream"},
		ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: namespace},
	}
}

func (s *Server) getStream(ctx context.Context, namespace, name string) (*imagev1.ImageStream, error) {
	return toTyped[imagev1.ImageStream](s.objects("image", "imagestreams").Namespace(namespace).Get(ctx, name, metav1.GetOptions{}))
}

// admitStream sorts the tags by name, and rejects an alias into a stream that does not exist.
func (s *Server) admitStream(ctx context.Context, object, _ *unstructured.Unstructured) error {
	tags, _ := nested.Value(object.Object, "spec", "tags").([]any)
	nameOf := func(tag any) string {
		fields, _ := tag.(map[string]any)
		return nested.Text(fields, "name")
	}
	slices.SortStableFunc(tags, func(a, b any) int { return strings.Compare(nameOf(a), nameOf(b)) })
	stream, err := toTyped[imagev1.ImageStream](object, nil)
	if err != nil {
		return err
	}
	var errs field.ErrorList
	for _, tag := range stream.Spec.Tags {
		if _, err := s.aliasedImage(ctx, stream, tag); apierrors.IsNotFound(err) {
			errs = append(errs, field.NotFound(field.NewPath("spec", "tags").Key(tag.Name).Child("from", "name"), tag.From.Name))
		}
	}
	return invalid(object.GroupVersionKind().GroupKind(), stream.Name, errs...)
}

// aliasedImage returns the newest revision of the tag that an alias names. It is nil if there is none, or the tag is no alias.
func (s *Server) aliasedImage(ctx context.Context, stream *imagev1.ImageStream, tag imagev1.TagReference) (*imagev1.TagEvent, error) {
	if tag.From == nil || tag.From.Kind != streamTags.Kind {
		return nil, nil
	}
	name, source, qualified := strings.Cut(tag.From.Name, ":")
	if !qualified {
		source = name
		name = stream.Name
	}
	namespace := cmp.Or(tag.From.Namespace, stream.Namespace)
	if name == stream.Name && namespace == stream.Namespace {
		return newestImage(stream, source), nil
	}
	other, err := s.getStream(ctx, namespace, name)
	if err != nil {
		return nil, err
	}
	return newestImage(other, source), nil
}

// historyOf returns a tag's entry in the stream's status, or nil.
func historyOf(stream *imagev1.ImageStream, tag string) *imagev1.NamedTagEventList {
	index := slices.IndexFunc(stream.Status.Tags, func(history imagev1.NamedTagEventList) bool { return history.Tag == tag })
	if index < 0 {
		return nil
	}
	return &stream.Status.Tags[index]
}

// newestImage returns the newest revision of a tag, or nil.
func newestImage(stream *imagev1.ImageStream, tag string) *imagev1.TagEvent {
	history := historyOf(stream, tag)
	if history == nil || len(history.Items) == 0 {
		return nil
	}
	return &history.Items[0]
}

// followAliases gives each alias of a stored stream the image of the tag that it names.
func (s *Server) followAliases(ctx context.Context, object *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	stream, err := toTyped[imagev1.ImageStream](object, nil)
	if err != nil {
		return nil, err
	}
	return s.saveStatus(ctx, object, stream)
}

// saveStatus gives a stored object the stream's status, with its aliases brought up to date.
func (s *Server) saveStatus(
	ctx context.Context, object *unstructured.Unstructured, stream *imagev1.ImageStream,
) (*unstructured.Unstructured, error) {
	stored, err := toTyped[imagev1.ImageStream](object, nil)
	if err != nil {
		return nil, err
	}
	for _, tag := range stream.Spec.Tags {
		image, err := s.aliasedImage(ctx, stream, tag)
		if err != nil {
			return nil, err
		}
		newest := newestImage(stream, tag.Name)
		if image == nil || newest != nil && newest.Image == image.Image {
			continue
		}
		if historyOf(stream, tag.Name) == nil {
			stream.Status.Tags = append(stream.Status.Tags, imagev1.NamedTagEventList{Tag: tag.Name})
		}
		history := historyOf(stream, tag.Name)
		history.Items = slices.Insert(history.Items, 0, *image)
	}
	if reflect.DeepEqual(stored.Status, stream.Status) {
		return object, nil
	}
	object.Object["status"] = toUnstructured(&stream.Status).Object
	return s.objects("image", "imagestreams").Namespace(stream.Namespace).UpdateStatus(ctx, object, metav1.UpdateOptions{})
}

// saveStream creates or updates a stream, its status included.
func (s *Server) saveStream(ctx context.Context, stream *imagev1.ImageStream) (*imagev1.ImageStream, error) {
	streams := s.objects("image", "imagestreams").Namespace(stream.Namespace)
	object := toUnstructured(stream)
	err := s.admitStream(ctx, object, nil)
	switch {
	case err != nil:
	case stream.ResourceVersion == "":
		object, err = streams.Create(ctx, object, metav1.CreateOptions{})
	default:
		object, err = streams.Update(ctx, object, metav1.UpdateOptions{})
	}
	if err != nil {
		return nil, err
	}
	return toTyped[imagev1.ImageStream](s.saveStatus(ctx, object, stream))
}
