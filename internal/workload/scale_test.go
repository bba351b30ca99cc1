package workload

import (
	"errors"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

func TestUnmetCondition(t *testing.T) {
	for name, c := range map[string]struct {
		size Size
		want string
	}{
		"no conditions":   {},
		"both are met":    {size: Size{IfCount: new(int64(2)), IfVersion: "7"}},
		"a count of zero": {Size{IfCount: new(int64(0))}, "current replicas 0 does not match with actual 2"},
		"another version": {Size{IfVersion: "6"}, "expected resource version 6 does not match with actual 7"},
	} {
		t.Run(name, func(t *testing.T) {
			if got := c.size.unmetCondition(2, "7"); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestScaleHint(t *testing.T) {
	for resource, wantHint := range map[string]bool{"deployments/scale": true, "deployments": false} {
		err := apierrors.NewForbidden(appsv1.Resource("deployments"), "web", errors.New(`cannot patch resource "`+resource+`"`))
		if hint := editorOf("apps", "Deployment").scaleHint(err); (hint != "") != wantHint {
			t.Errorf("%s: got the hint %q", resource, hint)
		}
	}
}
