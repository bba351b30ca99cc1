package apply

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// invalid returns the server's error for one invalid field.
func invalid(path, value, detail string) error {
	return apierrors.NewInvalid(schema.GroupKind{}, "a", field.ErrorList{field.Invalid(field.NewPath(path), value, detail)})
}

var (
	errImmutable = invalid("spec.selector", "x", "field is immutable")
	errOwnership = apierrors.NewApplyConflict([]metav1.StatusCause{{Type: metav1.CauseTypeFieldManagerConflict}}, "conflict")
)

func TestShouldRecreate(t *testing.T) {
	const crd = "apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition"
	const job = "apiVersion: batch/v1, kind: Job"
	const deletesClaims = "apiVersion: apps/v1, kind: StatefulSet, spec: {persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}}"
	for name, c := range map[string]struct {
		object       string
		err          error
		orphan, want bool
	}{
		"an immutable field":             {object: job, err: errImmutable, want: true},
		"another invalid field":          {object: job, err: invalid("spec.parallelism", "x", "must be a number")},
		"a value that says immutable":    {object: job, err: invalid("spec.image", "immutable", "not found")},
		"another UID":                    {object: job, err: invalid("metadata.uid", "x", "field is immutable")},
		"a Namespace":                    {object: "apiVersion: v1, kind: Namespace", err: errImmutable},
		"a CRD":                          {object: crd, err: errImmutable},
		"a claim":                        {object: "apiVersion: v1, kind: PersistentVolumeClaim", err: errImmutable},
		"a StatefulSet with its claims":  {object: deletesClaims, err: errImmutable},
		"a StatefulSet that is orphaned": {object: deletesClaims, err: errImmutable, orphan: true, want: true},
	} {
		t.Run(name, func(t *testing.T) {
			a := &Applier{State: Present, Recreate: true}
			if c.orphan {
				a.Delete.PropagationPolicy = new(metav1.DeletePropagationOrphan)
			}
			it := itemOf(t, c.object)
			it.Live = it.Definition
			if got := a.shouldRecreate(it, c.err); got != c.want {
				t.Errorf("got %v, want %v", got, c.want)
			}
		})
	}
}

func TestLostRace(t *testing.T) {
	conflict := apierrors.NewConflict(schema.GroupResource{}, "a", errors.New("modified"))
	for name, c := range map[string]struct {
		definition   string
		err          error
		create, want bool
	}{
		"a conflict":                {err: conflict, want: true},
		"deleted meanwhile":         {err: apierrors.NewNotFound(schema.GroupResource{}, "a"), want: true},
		"created meanwhile":         {err: apierrors.NewAlreadyExists(schema.GroupResource{}, "a"), create: true, want: true},
		"a missing namespace":       {err: apierrors.NewNotFound(schema.GroupResource{}, "shop"), create: true},
		"field ownership":           {err: errOwnership},
		"the definition's version":  {definition: "metadata: {resourceVersion: '1'}", err: conflict},
		"the definition's UID":      {definition: "metadata: {uid: u}", err: conflict},
		"a stale read of an export": {definition: "metadata: {uid: u}", err: fmt.Errorf("%w: %w", errStaleRead, conflict), want: true},
	} {
		t.Run(name, func(t *testing.T) {
			it := itemOf(t, c.definition)
			it.Resource.Verbs = []string{"get"}
			if !c.create {
				it.Live = parse(t, "")
			}
			if got := it.lostRace(c.err); got != c.want {
				t.Errorf("got %v, want %v", got, c.want)
			}
		})
	}
}

func TestRemedy(t *testing.T) {
	const pod = "apiVersion: v1, kind: Pod, spec: {containers: [{name: a, resources: {limits: {cpu: %s}}}]}"
	for name, c := range map[string]struct {
		definition, live string
		err              error
		want             string
	}{
		"field ownership":    {err: errOwnership, want: "force_conflicts: true"},
		"an immutable field": {err: errImmutable, want: "spec.selector cannot be changed in place. To delete"},
		"an immutable claim": {definition: "kind: PersistentVolumeClaim", err: errImmutable, want: "recreate does not delete"},
		"a pod's resources":  {definition: fmt.Sprintf(pod, "2"), live: fmt.Sprintf(pod, "1"), err: errImmutable, want: "Pod's resize"},
		"a wrong type": {
			definition: "apiVersion: apps/v1, kind: Deployment, spec: {replicas: two}",
			err:        apierrors.NewBadRequest("bad"),
			want:       "spec.replicas has a value of the type string, where int32 is needed",
		},
	} {
		t.Run(name, func(t *testing.T) {
			it := itemOf(t, c.definition)
			it.Live = parse(t, c.live)
			if got := new(Applier).remedy(it, c.err); !strings.Contains(got, c.want) {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestBlockedByDeletion(t *testing.T) {
	for name, c := range map[string]struct {
		state        State
		definition   string
		always, want bool
	}{
		"present":                              {state: Present, want: true},
		"patched":                              {state: Patched},
		"it sets finalizers":                   {state: Present, definition: "metadata: {finalizers: null}"},
		"it sets finalizers, but always waits": {state: Present, definition: "metadata: {finalizers: null}", always: true, want: true},
	} {
		t.Run(name, func(t *testing.T) {
			a := &Applier{State: c.state, AlwaysAwaitTermination: c.always}
			it := itemOf(t, c.definition)
			it.Live = parse(t, "metadata: {deletionTimestamp: '2026-01-01T00:00:00Z'}")
			if got := a.blockedByDeletion(it); got != c.want {
				t.Errorf("got %v, want %v", got, c.want)
			}
		})
	}
}

func TestCheckOperations(t *testing.T) {
	for name, c := range map[string]struct {
		subresource Subresource
		op, path    string
		accepted    bool
	}{
		"inside the field":     {Status, "add", "/status/phase", true},
		"outside the field":    {Status, "add", "/spec/replicas", false},
		"a longer name":        {Scale, "add", "/spec/replicasMax", false},
		"a test of any field":  {Status, "test", "/spec/replicas", true},
		"a resize":             {Resize, "replace", "/spec/containers/0/resources/limits", true},
		"an image in a resize": {Resize, "replace", "/spec/containers/0/image", false},
	} {
		t.Run(name, func(t *testing.T) {
			err := c.subresource.checkOperations([]map[string]any{{"op": c.op, "path": c.path}})
			if (err == nil) != c.accepted {
				t.Errorf("got %v", err)
			}
		})
	}
}
