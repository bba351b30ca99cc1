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

// ListOptions returns the selectors for a list or a watch. A name becomes a field selector, if the kind supports that.
func (s Selection) ListOptions() metav1.ListOptions {
	selector := s.Fields
	if s.Name != "" && s.selectsByName() {
		selector = strings.TrimSuffix(fields.OneTermEqualSelector("metadata.name", s.Name).String()+","+selector, ",")
	}
	return metav1.ListOptions{LabelSelector: s.Labels, FieldSelector: selector}
}

// selectsByName reports whether a field selector on metadata.name works for the kind. It does not for a computed kind, which is
// recognized by having no watch verb: OpenShift's ImageStreamTags apply the selector to their streams.
func (s Selection) selectsByName() bool {
	return len(s.Resource.Verbs) == 0 || slices.Contains(s.Resource.Verbs, "watch")
}

// MatchesName reports whether the object has the selection's name, or the selection has none. Callers check this themselves,
// since OpenShift's Projects ignore the field selector.
func (s Selection) MatchesName(object *unstructured.Unstructured) bool {
	return s.Name == "" || object.GetName() == s.Name
}

// Validate rejects a name or a namespace that is not a valid segment of a URL's path.
func (s Selection) Validate() error {
	if problems := rest.IsValidPathSegmentName(s.Name); len(problems) > 0 {
		return fmt.Errorf("the name %q %s", s.Name, strings.Join(problems, " and "))
	}
	if problems := rest.IsValidPathSegmentName(s.Namespace); len(problems) > 0 && s.Resource.Namespaced {
		return fmt.Errorf("the namespace %q %s", s.Namespace, strings.Join(problems, " and "))
	}
	return nil
}

// isSingleObject reports whether the selection can be read with one get.
func (s Selection) isSingleObject() bool {
	return s.Name != "" && s.Labels == "" && s.Fields == "" && (s.Namespace != "" || !s.Resource.Namespaced)
}

// appendTransformed applies Transform to object, and appends the result to objects unless it is nil.
func (s Selection) appendTransformed(objects []*unstructured.Unstructured, object *unstructured.Unstructured) []*unstructured.Unstructured {
	if s.Transform != nil {
		object = s.Transform(object)
	}
	if object == nil {
		return objects
	}
	return append(objects, object)
}
