package workload

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func nameOf(r *revision) string {
	if r == nil {
		return ""
	}
	return r.name
}

func TestHistoryPrevious(t *testing.T) {
	for name, c := range map[string]struct {
		history history
		want    string
	}{
		"no revisions":                {},
		"only the current one":        {history: history{{name: "a", current: true}}},
		"the one before the current":  {history{{name: "a"}, {name: "b"}, {name: "c", current: true}}, "b"},
		"an edit not yet observed":    {history{{name: "a"}, {name: "b"}}, "b"},
		"a rollback not yet observed": {history{{name: "a", current: true}, {name: "b"}}, "b"},
	} {
		t.Run(name, func(t *testing.T) {
			if got := nameOf(c.history.previous()); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestHistoryByNumber(t *testing.T) {
	all := history{{name: "b", number: 2}, {name: "a", number: 3, formerNumbers: []string{"1"}}}
	for name, c := range map[string]struct {
		number    int64
		want, err string
	}{
		"a current number": {number: 2, want: "b"},
		"a former number":  {number: 1, want: "a"},
		"an unknown one":   {number: 9, err: "it has no revision 9; its revisions are: 2, 3"},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := all.byNumber(c.number)
			wantError(t, err, c.err)
			if nameOf(got) != c.want {
				t.Errorf("got %q, want %q", nameOf(got), c.want)
			}
		})
	}
}

func TestRevisionFromRecord(t *testing.T) {
	replicaSet := objectOf(t, `
metadata:
  name: web-1a
  annotations: {deployment.kubernetes.io/revision: "3", deployment.kubernetes.io/revision-history: "1"}
spec: {template: {metadata: {labels: {app: web, pod-template-hash: 1a}}}}`)
	controllerRevision := objectOf(t, `
metadata: {name: web-1a}
revision: 3
data: {spec: {template: {$patch: replace, metadata: {labels: {app: web}}}}}`)
	owner := objectOf(t, "metadata: {annotations: {kubeplay/restored-revision: 1=web-1a}}")

	template := objectOf(t, "metadata: {labels: {app: web}}").Object
	want := revision{name: "web-1a", number: 3, formerNumbers: []string{"1"}, template: template}
	for kind, got := range map[string]revision{
		"ReplicaSet":         fromReplicaSet(replicaSet, owner),
		"ControllerRevision": fromControllerRevision(controllerRevision, owner),
	} {
		if diff := cmp.Diff(want, got, cmp.AllowUnexported(revision{})); diff != "" {
			t.Errorf("%s (-want +got):\n%s", kind, diff)
		}
	}
}
