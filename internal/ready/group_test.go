package ready

import (
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/query"
)

func TestGroupHandleEvent(t *testing.T) {
	jobAt := func(uid, version, condition string) *unstructured.Unstructured {
		return object(t, job+fmt.Sprintf("metadata: {name: a, uid: %s, resourceVersion: '%s'}, ", uid, version)+
			"status: {conditions: [{status: 'True', type: "+condition+"}]}")
	}
	for name, c := range map[string]struct {
		event   *unstructured.Unstructured
		deleted bool
		want    Phase
		wantErr error
	}{
		"completed":                  {jobAt("ours", "6", "Complete"), false, Met, nil},
		"event before the write":     {jobAt("ours", "4", "Complete"), false, Pending, nil},
		"completed and deleted":      {jobAt("ours", "6", "Complete"), true, Met, nil},
		"deleted":                    {jobAt("ours", "6", "Other"), true, Pending, errDeleted},
		"replaced by a complete one": {jobAt("other", "6", "Complete"), false, Pending, errDeleted},
	} {
		t.Run(name, func(t *testing.T) {
			g := newGroup(Waiter{}, query.Selection{}, time.Now())
			m := g.add(Target{Name: "a", Known: jobAt("ours", "5", "Other")})
			g.handleEvent(c.event, c.deleted)
			if m.state.Phase != c.want || !errors.Is(m.err, c.wantErr) {
				t.Errorf("got %s and %v, want %s and %v", m.state.Phase, m.err, c.want, c.wantErr)
			}
		})
	}
}

func TestGroupOldestVersion(t *testing.T) {
	for name, c := range map[string]struct {
		goal     Goal
		versions []string
		want     string
	}{
		"compared as numbers": {Goal{}, []string{"10", "9", "11"}, "9"},
		"not comparable":      {Goal{}, []string{"10", "x"}, ""},
		"after a delete":      {Goal{Absent: true}, []string{"10"}, ""},
	} {
		g := newGroup(Waiter{Goal: c.goal}, query.Selection{}, time.Now())
		for _, version := range c.versions {
			g.add(Target{Name: version, Known: object(t, job+"metadata: {resourceVersion: '"+version+"'}")})
		}
		if got := g.oldestVersion(); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestGroupEvaluateStatusGrace(t *testing.T) {
	for name, c := range map[string]struct {
		age, timeout, waited time.Duration
		want                 Phase
	}{
		"new object":        {0, time.Minute, time.Second, Pending},
		"after the grace":   {0, time.Minute, statusGrace, Met},
		"after the timeout": {0, time.Second, time.Second, Met},
		"old object":        {time.Hour, time.Minute, 0, Met},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				created := time.Now().Add(-c.age).UTC().Format(time.RFC3339)
				noStatus := object(t, "apiVersion: example.com/v1, kind: Widget, metadata: {creationTimestamp: '"+created+"'}")
				g := newGroup(Waiter{Goal: goalOf(t, "ready"), Timeout: c.timeout}, query.Selection{}, time.Now())
				time.Sleep(c.waited)
				if got := g.evaluate(noStatus); got.Phase != c.want {
					t.Errorf("got %+v, want %s", got, c.want)
				}
			})
		})
	}
}
