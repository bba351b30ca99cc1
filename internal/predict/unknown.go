package predict

import (
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// UnknownError says that check mode cannot tell what a task would do. Such a task is skipped, and does not fail.
type UnknownError struct{ Reason string }

func (e *UnknownError) Error() string { return e.Reason }

// CheckPodsKnown returns an UnknownError if a predicted change may start pods in a namespace.
// It is for a task that needs a running pod, and has found none.
func (o *Overlay) CheckPodsKnown(namespace string) error {
	if !o.MayAffect(schema.GroupResource{Resource: "pods"}, namespace) {
		return nil
	}
	return &UnknownError{Reason: fmt.Sprintf("The task needs a pod in %s, which may only be started by earlier changes.", namespace)}
}

// CheckKindKnown returns an UnknownError if a predicted change may install a kind that is not served now.
func (o *Overlay) CheckKindKnown(kind string) error {
	if !o.MayAffect(crds, "") {
		return nil
	}
	return &UnknownError{Reason: fmt.Sprintf("The task needs the kind %s, which may only be installed by earlier changes.", kind)}
}

// CheckNamespaceKnown returns an UnknownError if err may only mean that the server does not have a predicted namespace.
// It is for a request that the server must compute, such as the rendering of an OpenShift Template.
func (o *Overlay) CheckNamespaceKnown(namespace string, err error) error {
	if !apierrors.IsNotFound(err) && !apierrors.IsForbidden(err) || !o.Creates(namespaces, "", namespace) {
		return nil
	}
	return &UnknownError{Reason: fmt.Sprintf("The task needs the namespace %s for real, and it is only predicted.", namespace)}
}
