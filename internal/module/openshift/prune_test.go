package openshift

import (
	"math"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/apply"
)

func TestPruneAuthSelection(t *testing.T) {
	for name, c := range map[string]struct {
		options                  pruneAuthOptions
		wantNamespace, wantError string
	}{
		"the roles of a namespace": {options: pruneAuthOptions{Resource: "roles", Namespace: "shop"}, wantNamespace: "shop"},
		"a role in any namespace":  {options: pruneAuthOptions{Resource: "roles", Name: "admin"}, wantError: "every namespace"},
		"a user has no namespace":  {options: pruneAuthOptions{Resource: "users", Name: "ann", Namespace: "shop"}},
		"all users":                {options: pruneAuthOptions{Resource: "users", Namespace: "shop"}, wantError: "all users"},
	} {
		t.Run(name, func(t *testing.T) {
			selection, err := c.options.selection(t.Context())
			checkError(t, err, c.wantError)
			if selection.Namespace != c.wantNamespace {
				t.Errorf("got the namespace %q", selection.Namespace)
			}
		})
	}
}

func TestPruneHistoryAgeDoesNotOverflow(t *testing.T) {
	o := pruneHistoryOptions{KeepYoungerThan: math.MaxInt64}
	if got := o.history().MinimumAge; got < 100*365*24*time.Hour {
		t.Errorf("got %v", got)
	}
}

func TestPrunedObjectsAddsDetailsToACopy(t *testing.T) {
	change := &apply.Change{Object: &unstructured.Unstructured{}}
	change.Object.SetName("web-1")
	change.Object.SetUID("1")
	change.Resource.Group = "build.openshift.io"
	change.Resource.Resource = "builds"
	want := map[string]any{"name": "web-1", "kind": "builds", "uid": "1", "group": "build.openshift.io"}
	if diff := cmp.Diff(want, prunedObjects(apply.ChangeSet{change})[0]["details"]); diff != "" {
		t.Error(diff)
	}
	if change.Object.Object["details"] != nil {
		t.Error("the object itself was modified")
	}
}
