package helm

import (
	"errors"
	"fmt"
	"strings"

	"helm.sh/helm/v4/pkg/kube"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"
)

// Helm recognizes a release's objects by this label and these annotations.
const (
	managedByLabel      = "app.kubernetes.io/managed-by"
	nameAnnotation      = "meta.helm.sh/release-name"
	namespaceAnnotation = "meta.helm.sh/release-namespace"
)

// build returns a revision's objects as Helm would send them, with its label and annotations.
// An object whose kind the cluster does not serve is left out, and has an error in unserved.
func (s *Session) build(r *Release) (resources kube.ResourceList, unserved []*meta.NoKindMatchError, err error) {
	for _, document := range documentsOf(r.Manifest) {
		built, err := s.kube.Build(strings.NewReader(document), false)
		resources = append(resources, built...)
		if err == nil {
			continue
		}
		if all, ok := errors.AsType[utilerrors.Aggregate](err); ok {
			err = all.Errors()[0]
		}
		if missing, ok := errors.AsType[*meta.NoKindMatchError](err); ok {
			unserved = append(unserved, missing)
			continue
		}
		if strings.Contains(err.Error(), "Object 'Kind' is missing") {
			// That error quotes the object, which may have been meant as a Secret.
			err = errors.New("kind not set")
		}
		return nil, nil, fmt.Errorf("unable to build kubernetes objects from release manifest: %w", err)
	}
	for _, info := range resources {
		object := objectOf(info)
		object.SetLabels(labels.Merge(object.GetLabels(), labels.Set{managedByLabel: "Helm"}))
		object.SetAnnotations(labels.Merge(object.GetAnnotations(), labels.Set{nameAnnotation: r.Name, namespaceAnnotation: r.Namespace}))
	}
	return resources, unserved, nil
}

// ownerOf returns the release that an object's annotations name, or the zero value if they name none.
func ownerOf(object Object) types.NamespacedName {
	annotations := object.GetAnnotations()
	return types.NamespacedName{Namespace: annotations[namespaceAnnotation], Name: annotations[nameAnnotation]}
}
