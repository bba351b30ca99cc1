package helm

import (
	"errors"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

func TestIsObjectRejected(t *testing.T) {
	for _, test := range []struct {
		name string
		err  error
		want bool
	}{
		{"invalid", apierrors.NewInvalid(schema.GroupKind{}, "web", nil), true},
		{"malformed", apierrors.NewBadRequest("cannot unmarshal"), true},
		{"too large", apierrors.NewRequestEntityTooLargeError("limit"), true},
		{"field conflict", apierrors.NewApplyConflict([]metav1.StatusCause{{Type: metav1.CauseTypeFieldManagerConflict}}, ""), true},
		{"denied by a webhook", errors.New(`admission webhook "policy" denied the request`), true},
		{"a webhook without dry run", apierrors.NewBadRequest(`admission webhook "policy" does not support dry run`), false},
		{"forbidden", apierrors.NewForbidden(schema.GroupResource{}, "web", errors.New("exceeded quota")), false},
	} {
		t.Run(test.name, func(t *testing.T) {
			if got := isObjectRejected(test.err); got != test.want {
				t.Errorf("got %t", got)
			}
		})
	}
}
