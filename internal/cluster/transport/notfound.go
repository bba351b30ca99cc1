package transport

import (
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// IsObjectNotFound reports whether err is a 404 for the named object, as opposed to one for an API that is not served.
func IsObjectNotFound(err error, name string) bool {
	status, isStatus := errors.AsType[*apierrors.StatusError](err)
	return isStatus && apierrors.IsNotFound(err) && status.ErrStatus.Details != nil && status.ErrStatus.Details.Name == name
}
