package task

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"kubeplay/internal/apply"
	"kubeplay/internal/cluster"
)

func TestListChanges(t *testing.T) {
	pod := Named("v1", "Pod", "shop", "web")
	state := map[string]any{"a": "1"}
	createOnly := cluster.Resource{Verbs: []string{"create"}}
	var current Task
	current.ListChanges(apply.ChangeSet{
		{Object: pod, Before: state, After: state},
		{Object: pod, Changed: true, After: state},
		{Object: pod, Changed: true, Action: apply.ReplaceAction, Before: state, After: state},
		{Object: pod, Changed: true, Action: apply.RecreateAction, Before: state, After: state},
		{Object: pod, Changed: true, Before: state},
		{Object: Named("project.openshift.io/v1", "ProjectRequest", "", "shop"), Changed: true, After: state},
		{Object: Named("a.test/v1", "TokenReview", "", ""), Resource: createOnly, Changed: true, After: state},
	})
	var got [][]any
	for _, entry := range current.changes {
		got = append(got, []any{entry["action"], entry["kind"]})
	}
	want := [][]any{{Create, "Pod"}, {Update, "Pod"}, {Recreate, "Pod"}, {Delete, "Pod"}, {Create, "Project"}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestWithoutCredentials(t *testing.T) {
	for server, want := range map[string]string{
		"https://a.test:6443/k8s":            "https://a.test:6443/k8s",
		"https://me:word@a.test/k8s?token=a": "https://a.test/k8s",
		"https://me:wo/rd@a.test":            "https://***@a.test",
	} {
		if got := withoutCredentials(server); got != want {
			t.Errorf("%s: got %s, want %s", server, got, want)
		}
	}
}
