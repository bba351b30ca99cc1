package rollback

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/apply"
	"kubeplay/internal/cluster/transport"
	"kubeplay/internal/prune"
)

// updated returns an object that the task has updated.
func updated(apiVersion, kind, name string) *object {
	live := &unstructured.Unstructured{Object: map[string]any{"apiVersion": apiVersion, "kind": kind}}
	live.SetName(name)
	return &object{member: prune.MemberOf(live), live: live, writes: []apply.Write{{Before: live, After: live}}}
}

func TestSortForRestore(t *testing.T) {
	crd := updated("apiextensions.k8s.io/v1", "CustomResourceDefinition", "crd")
	crd.live.Object["spec"] = map[string]any{
		"group": "a.test", "names": map[string]any{"kind": "Lamp"}, "versions": []any{map[string]any{"name": "v1", "served": true}},
	}
	objects := []*object{
		updated("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "webhook"),
		crd,
		updated("rbac.authorization.k8s.io/v1", "Role", "role"),
		updated("v1", "ConfigMap", "settings"),
		updated("apps/v1", "Deployment", "web"),
		updated("a.test/v1", "Lamp", "old-version"),
		updated("a.test/v2", "Lamp", "new-version"),
	}
	sortForRestore(objects)
	var names []string
	for _, o := range objects {
		names = append(names, o.member.Name)
	}
	if got, want := strings.Join(names, " "), "webhook new-version crd settings old-version web role"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestPersistGivesUpOnServerThatIsDown(t *testing.T) {
	r := &run{}
	calls := 0
	failing := func(times int) func() error {
		return func() error {
			calls++
			times--
			if times >= 0 {
				return &transport.UnreachableError{Cause: "no response"}
			}
			return nil
		}
	}
	for range 2 {
		if err := r.persist(t.Context(), failing(maxUnanswered-1)); err != nil {
			t.Errorf("a step that recovers: %v", err)
		}
	}
	if err := r.persist(t.Context(), failing(100)); !gotNoResponse(err) {
		t.Errorf("a step that never recovers: %v", err)
	}
	if err := r.persist(t.Context(), failing(0)); !errors.Is(err, errServerDown) || calls != 3*maxUnanswered {
		t.Errorf("the step after that: %v, after %d calls", err, calls)
	}
}

func TestReportNamesEveryObjectThatIsLeft(t *testing.T) {
	outcome := &Outcome{}
	for i := range 3 * maxDetails {
		o := updated("v1", "ConfigMap", fmt.Sprintf("left-%02d", i))
		o.setFate(prune.Fate{Err: errors.New("forbidden")})
		outcome.objects = append(outcome.objects, o)
	}
	report := outcome.Report()
	if !strings.Contains(report, "The rollback failed.") || strings.Count(report, "left-") != len(outcome.Left()) {
		t.Errorf("got %s", report)
	}
}

func TestReportSaysFailedIfReplicaCountIsUnknown(t *testing.T) {
	restored := updated("v1", "ConfigMap", "settings")
	restored.state = undone
	outcome := &Outcome{objects: []*object{restored}, scaleUnknown: []string{"Deployment web"}}
	report := outcome.Report()
	if !strings.Contains(report, "The rollback failed.") || !strings.Contains(report, "its old replica count: Deployment web") {
		t.Errorf("got %s", report)
	}
}
