package customresource

import (
	"context"
	"fmt"
	"slices"

	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Admit prunes, defaults and validates object in place, as the server does for a create (old == nil) or an update.
// It returns the sorted paths of the unknown fields that it dropped. old is not modified.
//
// If the server would reject the object, the error is an *apierrors.StatusError in the server's words: BadRequest for
// metadata that cannot be decoded, and otherwise Invalid. The caller validates the top-level metadata, and sets the
// fields of it that the server owns, such as the generation.
func (s *Schema) Admit(ctx context.Context, object, old *unstructured.Unstructured) (unknownFields []string, err error) {
	return s.admit(ctx, object, old, s.HasStatus())
}

// AdmitSubresource is Admit for an object whose status or scale subresource was written.
func (s *Schema) AdmitSubresource(ctx context.Context, object, old *unstructured.Unstructured) error {
	_, err := s.admit(ctx, object, old, false)
	return err
}

func (s *Schema) admit(ctx context.Context, object, old *unstructured.Unstructured, keepStatus bool) (unknownFields []string, err error) {
	unknownFields, err = s.decode(object.Object, false)
	if err != nil {
		return nil, apierrors.NewBadRequest(
			fmt.Sprintf("%s in version %q cannot be handled as a %[1]s: %[3]v", s.kind.Kind, s.kind.Version, err))
	}
	var stored map[string]any
	if old != nil {
		// The server reads a stored object through today's schema, which may not be the one that it was written with.
		stored = old.DeepCopy().Object
		if _, err := s.decode(stored, true); err != nil {
			return nil, apierrors.NewInternalError(err)
		}
	}
	if keepStatus {
		delete(object.Object, "status")
		if status, found := stored["status"]; found {
			object.Object["status"] = status
		}
	}
	errs := s.validate(ctx, object, stored)
	if ctx.Err() != nil {
		// A rule that was interrupted says nothing about the object.
		return nil, ctx.Err()
	}
	if len(errs) > 0 {
		return unknownFields, apierrors.NewInvalid(s.kind.GroupKind(), object.GetName(), errs)
	}
	// The response is read back from storage, so a status that was dropped gets its default, as a Gateway's does.
	defaulting.Default(object.Object, s.structural)
	return unknownFields, nil
}

// decode prunes and defaults content in place, and returns the sorted paths of the unknown fields that it dropped.
// Malformed metadata is an error in a request, and is dropped from a stored object.
func (s *Schema) decode(content map[string]any, fromStorage bool) ([]string, error) {
	metadata, hasMetadata, unknown, err := objectmeta.GetObjectMetaWithOptions(content,
		objectmeta.ObjectMetaOptions{DropMalformedFields: fromStorage, ReturnUnknownFieldPaths: true})
	if err != nil {
		return nil, err
	}
	if !s.preserveUnknownFields {
		options := structuralschema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true}
		unknown = append(unknown, pruning.PruneWithOptions(content, s.structural, true, options)...)
		defaulting.PruneNonNullableNullsWithoutDefaults(content, s.structural)
	}
	fieldErr, unknownEmbedded := objectmeta.CoerceWithOptions(nil, content, s.structural, false,
		objectmeta.CoerceOptions{DropInvalidFields: fromStorage, ReturnUnknownFieldPaths: true})
	if fieldErr != nil {
		return nil, fieldErr
	}
	if hasMetadata {
		if err := objectmeta.SetObjectMeta(content, metadata); err != nil {
			return nil, err
		}
	}
	defaulting.Default(content, s.structural)
	return slices.Sorted(slices.Values(append(unknown, unknownEmbedded...))), nil
}
