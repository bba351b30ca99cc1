package query

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/rest"

	"kubeplay/internal/cluster"
)

// Selection says which objects to read. An object must match everything that is set.
type Selection struct {
	Resource cluster.Resource
	// Namespace is ignored for a cluster-scoped kind. Empty means all namespaces.
	Namespace string
	Name      string
	// Labels and Fields are selectors in the API's syntax.
	Labels, Fields string
	// MetadataOnly asks for objects of the kind PartialObjectMetadata.
	MetadataOnly bool
	// Transform, if set, replaces each object as its page arrives. A nil result leaves the object out.
	Transform func(*unstructured.Unstructured) *unstructured.Unstructured
}

// ListOptions is the selection as a list or a watch states it.
func (s Selection) ListOptions() metav1.ListOptions {
	selector := s.Fields
	if s.Name != "" && s.selectsByName() {
		selector = strings.TrimSuffix(fields.OneTermEqualSelector("metadata.name", s.Name).String()+","+selector, ",")
	}
	return metav1.ListOptions{LabelSelector: s.Labels, FieldSelector: selector}
}

// selectsByName is false for a kind that is computed, and so has no watch. OpenShift's ImageStreamTags apply the selector to their streams.
func (s Selection) selectsByName() bool {
	return len(s.Resource.Verbs) == 0 || slices.Contains(s.Resource.Verbs, "watch")
}

// Names reports whether the object has the selection's name, if there is one. OpenShift's Projects ignore the selector.
func (s Selection) Names(object *unstructured.Unstructured) bool {
	return s.Name == "" || object.GetName() == s.Name
}

// Validate refuses a name or a namespace that could not be one segment of a URL's path.
func (s Selection) Validate() error {
	if problems := rest.IsValidPathSegmentName(s.Name); len(problems) > 0 {
		return fmt.Errorf("the name %q %s", s.Name, strings.Join(problems, " and "))
	}
	if problems := rest.IsValidPathSegmentName(s.Namespace); len(problems) > 0 && s.Resource.Namespaced {
		return fmt.Errorf("the namespace %q %s", s.Namespace, strings.Join(problems, " and "))
	}
	return nil
}

// single reports whether a get can answer the selection.
func (s Selection) single() bool {
	return s.Name != "" && s.Labels == "" && s.Fields == "" && (s.Namespace != "" || !s.Resource.Namespaced)
}

func (s Selection) keep(objects []*unstructured.Unstructured, object *unstructured.Unstructured) []*unstructured.Unstructured {
	if s.Transform != nil {
		object = s.Transform(object)
	}
	if object == nil {
		return objects
	}
	return append(objects, object)
}
