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
	resources, unserved, err = s.buildDocuments(documentsOf(r.Manifest))
	for _, info := range resources {
		setOwner(objectOf(info), types.NamespacedName{Namespace: r.Namespace, Name: r.Name})
	}
	return resources, unserved, err
}

// buildDocuments is like build, but leaves the objects as the chart has them.
func (s *Session) buildDocuments(documents []string) (resources kube.ResourceList, unserved []*meta.NoKindMatchError, err error) {
	for _, document := range documents {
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
	return resources, unserved, nil
}

// setOwner gives an object the label and the annotations of a release.
func setOwner(object Object, release types.NamespacedName) {
	annotations := labels.Set{nameAnnotation: release.Name, namespaceAnnotation: release.Namespace}
	object.SetLabels(labels.Merge(object.GetLabels(), labels.Set{managedByLabel: "Helm"}))
	object.SetAnnotations(labels.Merge(object.GetAnnotations(), annotations))
}

// belongsTo reports whether an object has the label and the annotations of a revision's release.
func belongsTo(object Object, r *Release) bool {
	return object.GetLabels()[managedByLabel] == "Helm" && ownerOf(object) == types.NamespacedName{Namespace: r.Namespace, Name: r.Name}
}

// ownerOf returns the release that an object's annotations name, or the zero value if they name none.
func ownerOf(object Object) types.NamespacedName {
	annotations := object.GetAnnotations()
	return types.NamespacedName{Namespace: annotations[namespaceAnnotation], Name: annotations[nameAnnotation]}
}
