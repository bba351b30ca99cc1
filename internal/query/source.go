package query

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"

	"kubeplay/internal/cluster"
)

// MetadataOf returns what the server sends for an object when only its metadata is asked for.
func MetadataOf(object map[string]any) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": metav1.SchemeGroupVersion.String(),
		"kind":       "PartialObjectMetadata",
		"metadata":   object["metadata"],
	}}
}

// newSource validates the selection, and returns the source that reads its objects.
func newSource(client *cluster.Client, s Selection) (source, error) {
	if err := s.Validate(); err != nil {
		return nil, err
	}
	if !s.MetadataOnly {
		return wholeObjects{client.Objects(s.Resource, s.Namespace)}, nil
	}
	partial, err := metadata.NewForConfigAndClient(client.RESTConfig(), client.HTTPClient())
	if err != nil {
		return nil, fmt.Errorf("making a client for metadata: %w", err)
	}
	resource := partial.Resource(s.Resource.GroupVersionResource)
	if s.Resource.Namespaced {
		return metadataOnly{resource.Namespace(s.Namespace)}, nil
	}
	return metadataOnly{resource}, nil
}

// wholeObjects is the source of complete objects.
type wholeObjects struct{ api dynamic.ResourceInterface }

func (w wholeObjects) get(ctx context.Context, name string) (*unstructured.Unstructured, error) {
	return w.api.Get(ctx, name, metav1.GetOptions{})
}

func (w wholeObjects) list(ctx context.Context, options metav1.ListOptions) (*unstructured.UnstructuredList, error) {
	return w.api.List(ctx, options)
}

// metadataOnly is the source of PartialObjectMetadata objects.
type metadataOnly struct{ api metadata.ResourceInterface }

func (m metadataOnly) get(ctx context.Context, name string) (*unstructured.Unstructured, error) {
	partial, err := m.api.Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	return fromPartial(partial)
}

// list reads one page of metadata, and converts it to the form of a page of whole objects.
func (m metadataOnly) list(ctx context.Context, options metav1.ListOptions) (*unstructured.UnstructuredList, error) {
	partials, err := m.api.List(ctx, options)
	if err != nil {
		return nil, err
	}
	page := &unstructured.UnstructuredList{}
	page.SetContinue(partials.Continue)
	page.SetResourceVersion(partials.ResourceVersion)
	for i := range partials.Items {
		item, err := fromPartial(&partials.Items[i])
		if err != nil {
			return nil, err
		}
		page.Items = append(page.Items, *item)
	}
	return page, nil
}

func fromPartial(partial *metav1.PartialObjectMetadata) (*unstructured.Unstructured, error) {
	object, err := runtime.DefaultUnstructuredConverter.ToUnstructured(partial)
	if err != nil {
		return nil, fmt.Errorf("reading the metadata of %q: %w", partial.Name, err)
	}
	return MetadataOf(object), nil
}
