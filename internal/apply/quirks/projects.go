package quirks

import (
	"context"
	"errors"
	"fmt"
	"maps"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kubeplay/internal/base/nested"
	"kubeplay/internal/cluster"
	"kubeplay/internal/query"
)

// The only parts of a Project that an update may change.
const (
	DisplayNameAnnotation = "openshift.io/display-name"
	DescriptionAnnotation = "openshift.io/description"
)

const projectRemedy = "OpenShift lets only a Project's display name and description change. " +
	"Write other labels and annotations to its Namespace."

// ProjectGroup is the API group of OpenShift's Project and ProjectRequest.
const ProjectGroup = "project.openshift.io"

var projectKind = schema.GroupKind{Group: ProjectGroup, Kind: "Project"}

// ErrNotVisible is what Get returns for a Project that is missing or someone else's. OpenShift does not tell an ordinary user which.
var ErrNotVisible = errors.New("it is not among the user's projects")

// findProject explains a failed GET of a Project. It tells a project that the user does not have from a lack of permission
// by listing the user's own projects, which every user may do.
func findProject(ctx context.Context, client *cluster.Client, target Target, cause error) (*unstructured.Unstructured, error) {
	if apierrors.IsNotFound(cause) {
		return nil, nil
	}
	if !apierrors.IsForbidden(cause) {
		return nil, cause
	}
	own, err := query.List(ctx, client, query.Selection{Resource: target.Resource})
	if err != nil {
		return nil, cause
	}
	for _, project := range own {
		if project.GetName() == target.Name {
			return nil, cause
		}
	}
	return nil, fmt.Errorf("%w: %w", ErrNotVisible, cause)
}

// replaceProject completes the body of a Project's replace with the live metadata. The replace then removes only a display
// name or a description that the definition lacks.
func replaceProject(object, live *unstructured.Unstructured) {
	given := object.GetAnnotations()
	keepMetadata(object, live)
	for _, key := range []string{DisplayNameAnnotation, DescriptionAnnotation} {
		// An empty one stays, since that is how a ProjectRequest creates them.
		if _, ok := given[key]; !ok && live.GetAnnotations()[key] != "" {
			unstructured.RemoveNestedField(object.Object, "metadata", "annotations", key)
		}
	}
}

// keepMetadata sets the object's metadata to the live object's, overlaid with its own. A replace of some kinds must repeat
// all of it.
func keepMetadata(object, live *unstructured.Unstructured) {
	metadata := nested.Map(live.Object, "metadata")
	for field, value := range nested.Map(object.Object, "metadata") {
		kept, keptIsMapping := metadata[field].(map[string]any)
		given, givenIsMapping := value.(map[string]any)
		if keptIsMapping && givenIsMapping {
			maps.Copy(kept, given)
		} else if value != nil {
			metadata[field] = value
		}
	}
	object.Object["metadata"] = metadata
}
