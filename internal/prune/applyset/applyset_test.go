package applyset

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"kubeplay/internal/apply"
	"kubeplay/internal/prune"
)

var shop = prune.Set{Parent: prune.Parent{Namespace: "shop", Name: "set"}}

// service returns the manifest of a Service. Further fields of its metadata may follow the name.
func service(name string) string {
	return "{apiVersion: v1, kind: Service, metadata: {namespace: shop, name: " + name + "}}"
}

// run applies the manifests as the set shop/set, and forgets the writes of earlier runs.
func (s *fakeServer) run(t *testing.T, applier *apply.Applier, manifests ...string) (Outcome, error) {
	t.Helper()
	objects := make([]*unstructured.Unstructured, len(manifests))
	for i, text := range manifests {
		objects[i] = &unstructured.Unstructured{}
		if err := yaml.Unmarshal([]byte(text), &objects[i].Object); err != nil {
			t.Fatal(err)
		}
	}
	s.writes = nil
	applier.Client = s.client
	applier.State = cmp.Or(applier.State, apply.Present)
	return Run(t.Context(), applier, shop, objects)
}

// mustRun is run for a task that must succeed.
func (s *fakeServer) mustRun(t *testing.T, applier *apply.Applier, manifests ...string) Outcome {
	t.Helper()
	outcome, err := s.run(t, applier, manifests...)
	if err := cmp.Or(err, outcome.Applied.Err(t.Context(), false)); err != nil {
		t.Fatal(err)
	}
	return outcome
}

// wantWrites expects the last run to have made exactly these writes. It ignores updates of the parent between the first
// write and the last, since a slow run also renews its lock.
func (s *fakeServer) wantWrites(t *testing.T, want ...string) {
	t.Helper()
	var got []string
	for i, write := range s.writes {
		if write != "PUT secrets/set" || i == 0 || i == len(s.writes)-1 {
			got = append(got, write)
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("got the writes %q, want %q", got, want)
	}
}

func TestRunLifecycle(t *testing.T) {
	s := newFakeServer(t)
	const namespace = "{apiVersion: v1, kind: Namespace, metadata: {name: shop}}"
	outcome := s.mustRun(t, &apply.Applier{}, service("a"), service("old"), namespace)
	s.wantWrites(t, "POST namespaces/shop", "POST secrets/set", "POST services/a", "POST services/old", "PUT secrets/set")
	if !outcome.ParentChanged || len(outcome.Members) != 3 || len(outcome.Applied.Changed()) != 3 {
		t.Errorf("the first run gave %+v", outcome)
	}

	s.mustRun(t, &apply.Applier{}, service("a"), service("old"), namespace)
	s.wantWrites(t)

	upgrade := []string{service("a"), service("new"), namespace}
	for _, dryRun := range []bool{true, false} {
		outcome = s.mustRun(t, &apply.Applier{DryRun: dryRun}, upgrade...)
		if got := outcome.Pruned.Listed("Pruned"); got != "\nPruned: Service shop/old" {
			t.Errorf("with dryRun=%v, got %q", dryRun, got)
		}
	}
	s.wantWrites(t, "PUT secrets/set", "POST services/new", "DELETE services/old", "PUT secrets/set")
}

func TestRunRemovesSet(t *testing.T) {
	s := newFakeServer(t)
	s.mustRun(t, &apply.Applier{}, service("a"))
	outcome := s.mustRun(t, &apply.Applier{State: apply.Absent})
	s.wantWrites(t, "PUT secrets/set", "DELETE services/a", "DELETE secrets/set")
	if !outcome.ParentChanged {
		t.Error("the parent's deletion is not reported")
	}
}

func TestRunFailedWritePrunesNothing(t *testing.T) {
	s := newFakeServer(t)
	s.mustRun(t, &apply.Applier{}, service("a"), service("old"))
	s.before = func(write string) int {
		if write == "POST services/new" {
			return http.StatusUnprocessableEntity
		}
		return 0
	}
	outcome, err := s.run(t, &apply.Applier{}, service("a"), service("new"))
	if err != nil || len(outcome.Applied.Failed()) != 1 || !strings.HasSuffix(outcome.NotPruned, "No longer defined: Service shop/old") {
		t.Errorf("got %+v, %v", outcome, err)
	}
	s.wantWrites(t, "PUT secrets/set", "PUT secrets/set")
}

func TestRunRejectsBeforeAnyWrite(t *testing.T) {
	for name, c := range map[string]struct{ manifest, want string }{
		"no name":             {service("''"), "has no name"},
		"another set's label": {service("a, labels: {" + prune.PartOfLabel + ": other}"), "belongs to another set"},
		"the parent itself":   {"{apiVersion: v1, kind: Secret, metadata: {namespace: shop, name: set}}", "cannot join the set"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newFakeServer(t)
			outcome, err := s.run(t, &apply.Applier{}, c.manifest)
			if !strings.Contains(fmt.Sprint(err), c.want) || outcome.Applied != nil {
				t.Errorf("got %+v, %v", outcome, err)
			}
			s.wantWrites(t)
		})
	}
}

func TestBeforeWriteRejectsObjectTakenAfterPreview(t *testing.T) {
	s := newFakeServer(t)
	s.mustRun(t, &apply.Applier{}, service("a"))
	s.before = func(write string) int {
		if write != "PATCH services/a" {
			return 0
		}
		s.get("services/a").SetAnnotations(map[string]string{"meta.helm.sh/release-name": "web"})
		s.before = nil
		return http.StatusConflict
	}
	outcome, _ := s.run(t, &apply.Applier{}, service("a, labels: {new: label}"))
	if err := outcome.Applied.Err(t.Context(), false); !strings.Contains(fmt.Sprint(err), "it belongs to Helm") {
		t.Errorf("got %v", err)
	}
	s.wantWrites(t, "PUT secrets/set", "PUT secrets/set")
}

func TestSetLabelIsNotInLastApplied(t *testing.T) {
	s := newFakeServer(t)
	s.mustRun(t, &apply.Applier{Strategy: apply.ClientSide}, service("a"))
	live := s.get("services/a")
	const want = `{"apiVersion":"v1","kind":"Service","metadata":{"name":"a","namespace":"shop"}}`
	if live.GetLabels()[prune.PartOfLabel] != shop.ID() || live.GetAnnotations()[corev1.LastAppliedConfigAnnotation] != want {
		t.Errorf("got %v", live)
	}
}

func TestDefaultLabels(t *testing.T) {
	for name, c := range map[string]struct {
		labels string
		want   map[string]string
	}{
		"no labels":         {"{}", map[string]string{"app": "web", prune.PartOfLabel: shop.ID()}},
		"labels of its own": {"{own: label}", map[string]string{"own": "label", prune.PartOfLabel: shop.ID()}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newFakeServer(t)
			manifest := "{apiVersion: v1, kind: ReplicationController, metadata: {namespace: shop, name: a, labels: " + c.labels + "}, " +
				"spec: {template: {metadata: {labels: {app: web}}}}}"
			for _, step := range []struct {
				name    string
				applier *apply.Applier
				changed bool
			}{
				{"a dry run", &apply.Applier{DryRun: true}, true},
				{"the create", &apply.Applier{}, true},
				{"a replace", &apply.Applier{Strategy: apply.Replace}, false},
			} {
				change := s.mustRun(t, step.applier, manifest).Applied[0]
				if got := change.Object.GetLabels(); !maps.Equal(got, c.want) || change.Changed != step.changed {
					t.Errorf("%s gave the labels %v and changed=%v", step.name, got, change.Changed)
				}
			}
		})
	}
}
