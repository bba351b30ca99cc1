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

// The marks by which Helm knows a release's objects.
const (
	managedByLabel      = "app.kubernetes.io/managed-by"
	nameAnnotation      = "meta.helm.sh/release-name"
	namespaceAnnotation = "meta.helm.sh/release-namespace"
)

// build returns a revision's objects as Helm would send them, and apart from them the kinds that are not served.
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
		missing, isUnserved := errors.AsType[*meta.NoKindMatchError](err)
		if strings.Contains(err.Error(), "Object 'Kind' is missing") { // It quotes the object, which may be meant as a Secret.
			err = errors.New("kind not set")
		}
		if !isUnserved {
			return nil, nil, fmt.Errorf("unable to build kubernetes objects from release manifest: %w", err)
		}
		unserved = append(unserved, missing)
	}
	for _, info := range resources {
		object := objectOf(info)
		object.SetLabels(labels.Merge(object.GetLabels(), labels.Set{managedByLabel: "Helm"}))
		object.SetAnnotations(labels.Merge(object.GetAnnotations(), labels.Set{nameAnnotation: r.Name, namespaceAnnotation: r.Namespace}))
	}
	return resources, unserved, nil
}

// ownerOf returns the release that an object is marked with, which is empty if there is none.
func ownerOf(object Object) types.NamespacedName {
	annotations := object.GetAnnotations()
	return types.NamespacedName{Namespace: annotations[namespaceAnnotation], Name: annotations[nameAnnotation]}
}
