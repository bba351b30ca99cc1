package apply

import (
	"errors"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/cluster"
)

func changeOf(name string, changed bool, err error) *Change {
	object := &unstructured.Unstructured{Object: map[string]any{"kind": "Secret", "metadata": map[string]any{"name": name}}}
	return &Change{Object: object, Changed: changed, Err: err}
}

func TestChangeSetErr(t *testing.T) {
	first := errors.New("rejected")
	changes := ChangeSet{
		changeOf("a", true, nil),
		changeOf("b", false, nil),
		changeOf("c", false, first),
		changeOf("d", true, errors.New("late")),
	}
	for dryRun, want := range map[bool]string{
		false: "rejected\nAlso failed: Secret d\nAlready written: Secret a",
		true:  "rejected\nAlso failed: Secret d",
	} {
		if err := changes.Err(t.Context(), dryRun); !errors.Is(err, first) || err.Error() != want {
			t.Errorf("got %q, want %q", err, want)
		}
	}
	if err := changes[:2].Err(t.Context(), false); err != nil {
		t.Errorf("got %v from changes that did not fail", err)
	}
}

func TestEachContinueOnError(t *testing.T) {
	for continueOnError, want := range map[bool]int{false: 2, true: 3} {
		changes := Each(t.Context(), []error{nil, errors.New("rejected"), nil}, continueOnError, func(err error) *Change {
			return changeOf("a", false, err)
		})
		if len(changes) != want {
			t.Errorf("got %d changes, want %d", len(changes), want)
		}
	}
}

func TestPlanDelete(t *testing.T) {
	live := changeOf("a", false, nil).Object
	going := changeOf("b", false, nil).Object
	live.Object["data"] = map[string]any{"key": "hunter2"}
	going.SetDeletionTimestamp(new(metav1.Now()))
	var plan ChangeSet
	for _, object := range []*unstructured.Unstructured{live, going} {
		plan.PlanDelete(cluster.Resource{Kind: "Secret"}, object)
	}
	if len(plan) != 1 || plan[0].Action != DeleteAction || plan[0].Before["kind"] != "Secret" || plan[0].Before["data"] != nil {
		t.Errorf("got %d changes, first %+v", len(plan), plan[0])
	}
}
