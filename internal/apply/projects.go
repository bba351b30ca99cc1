package apply

import (
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/apply/quirks"
	"kubeplay/internal/cluster/transport"
)

// isProject reports whether the object is an OpenShift Project or ProjectRequest.
func isProject(object *unstructured.Unstructured) bool {
	kind := object.GroupVersionKind()
	return kind.Group == quirks.ProjectGroup && (kind.Kind == "Project" || kind.Kind == "ProjectRequest")
}

// lacksProject reports whether a request in a namespace was forbidden only because the task's own Project of that name is not there.
// OpenShift gives an ordinary user a 403, and not a 404, for anything in a project that does not exist.
func (a *Applier) lacksProject(ctx context.Context, namespace string, err error) bool {
	isNamed := func(object *unstructured.Unstructured) bool {
		// Deleting a ProjectRequest leaves the project, so it says nothing of the contents.
		return isProject(object) && object.GetName() == namespace && (a.State != Absent || object.GetKind() == "Project")
	}
	if !transport.IsDenied(err) || !slices.ContainsFunc(a.definitions, isNamed) {
		return false
	}
	projects, err := a.Client.Resolve(ctx, quirks.ProjectGroup+"/v1", "Project")
	if err != nil {
		return false
	}
	_, err = quirks.Get(ctx, a.Client, quirks.Target{Resource: projects, Name: namespace})
	return errors.Is(err, quirks.ErrNotVisible)
}
