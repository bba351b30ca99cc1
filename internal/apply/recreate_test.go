//go:build integration

package apply_test

import (
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/apply"
	"kubeplay/tests/rig/testcluster"
)

var strategies = map[string]apply.Strategy{
	"merge":   apply.Merge,
	"replace": apply.Replace,
	"client":  apply.ClientSide,
	"server":  apply.ServerSide,
}

// frozen returns an immutable ConfigMap.
func frozen(namespace, name, value string) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "v1", "kind": "ConfigMap", "metadata": map[string]any{"name": name, "namespace": namespace},
		"immutable": true, "data": map[string]any{"key": value},
	}}
}

func job(namespace, image string) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "batch/v1", "kind": "Job", "metadata": map[string]any{"name": "migrate", "namespace": namespace},
		"spec": map[string]any{"parallelism": int64(0), "template": map[string]any{"spec": map[string]any{
			"restartPolicy": "Never", "containers": []any{map[string]any{"name": "main", "image": image}},
		}}},
	}}
}

// mustFail applies one object, and expects an error that contains says.
func mustFail(t *testing.T, applier *apply.Applier, object *unstructured.Unstructured, changed bool, says string) {
	t.Helper()
	outcome := applier.Run(t.Context(), []*unstructured.Unstructured{object})[0]
	if outcome.Err == nil || !strings.Contains(outcome.Err.Error(), says) || outcome.Changed != changed {
		t.Errorf("want changed=%v and %q, got changed=%v and %v", changed, says, outcome.Changed, outcome.Err)
	}
}

func TestRecreateJobWithEachStrategy(t *testing.T) {
	t.Parallel()
	for name, strategy := range strategies {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			namespace := testcluster.Namespace(t)
			applier := &apply.Applier{
				Client:          direct(t),
				State:           apply.Present,
				Strategy:        strategy,
				Manager:         "test",
				Recreate:        true,
				RecreateTimeout: time.Minute,
			}
			first := runOne(t, applier, job(namespace, "one"))
			second := runOne(t, applier, job(namespace, "two"))
			if !second.Changed || second.Action != "recreate" || second.Object.GetUID() == first.Object.GetUID() {
				t.Errorf("want a new Job, got changed=%v method=%s", second.Changed, second.Action)
			}
			if third := runOne(t, applier, job(namespace, "two")); third.Changed {
				t.Errorf("a rerun made a changed %s", third.Action)
			}
		})
	}
}

func TestRecreateReportsFailedCreate(t *testing.T) {
	t.Parallel()
	namespace := testcluster.Namespace(t)
	runOne(t, &apply.Applier{Client: direct(t), State: apply.Present}, frozen(namespace, "a", "old"))
	client := through(t, func(w http.ResponseWriter, r *http.Request, cluster http.Handler) {
		if r.Method == http.MethodPost && !r.URL.Query().Has("dryRun") {
			http.Error(w, "no", http.StatusForbidden)
			return
		}
		cluster.ServeHTTP(w, r)
	})
	applier := &apply.Applier{Client: client, State: apply.Present, Recreate: true, RecreateTimeout: time.Minute}
	mustFail(t, applier, frozen(namespace, "a", "new"), true, "was deleted, and the new one was NOT created")
}

func TestRecreateTimesOutOnFinalizer(t *testing.T) {
	t.Parallel()
	namespace := testcluster.Namespace(t)
	applier := &apply.Applier{Client: direct(t), State: apply.Present, Recreate: true}
	held := frozen(namespace, "a", "old")
	held.SetFinalizers([]string{"example.com/hold"})
	runOne(t, applier, held)
	mustFail(t, applier, frozen(namespace, "a", "new"), true, "example.com/hold")
	held.SetFinalizers([]string{})
	applier.Strategy = apply.Replace
	runOne(t, applier, held)
}

func TestRecreateKeepsNewerObjectOfSameName(t *testing.T) {
	t.Parallel()
	namespace := testcluster.Namespace(t)
	admin := direct(t)
	rival := &apply.Applier{Client: admin, State: apply.Present, Recreate: true, RecreateTimeout: time.Minute}
	runOne(t, rival, frozen(namespace, "a", "old"))
	overtake := sync.OnceValue(func() *apply.Change {
		return rival.Run(t.Context(), []*unstructured.Unstructured{frozen(namespace, "a", "new")})[0]
	})
	client := through(t, func(w http.ResponseWriter, r *http.Request, cluster http.Handler) {
		if r.Method == http.MethodDelete {
			overtake()
		}
		cluster.ServeHTTP(w, r)
	})
	outcome := runOne(t, &apply.Applier{Client: client, State: apply.Present, Recreate: true}, frozen(namespace, "a", "new"))
	if theirs := overtake(); theirs.Err != nil || outcome.Changed || outcome.Object.GetUID() != theirs.Object.GetUID() {
		t.Errorf("want the rival's object unchanged, got changed=%v, and the rival %v", outcome.Changed, theirs.Err)
	}
}

func TestCreatedLoserOfRaceChangesNothing(t *testing.T) {
	t.Parallel()
	namespace := testcluster.Namespace(t)
	admin := direct(t)
	for name, strategy := range strategies {
		winner := &apply.Applier{Client: admin, State: apply.Created, Strategy: strategy, Manager: "test"}
		plain := func(value string) *unstructured.Unstructured {
			object := frozen(namespace, name, value)
			delete(object.Object, "immutable")
			return object
		}
		win := sync.OnceValue(func() *apply.Change { return winner.Run(t.Context(), []*unstructured.Unstructured{plain("winner")})[0] })
		client := through(t, func(w http.ResponseWriter, r *http.Request, cluster http.Handler) {
			if r.Method != http.MethodGet {
				win()
			}
			cluster.ServeHTTP(w, r)
		})
		lost := runOne(t, &apply.Applier{Client: client, State: apply.Created, Strategy: strategy, Manager: "test"}, plain("loser"))
		live, err := admin.Typed().CoreV1().ConfigMaps(namespace).Get(t.Context(), name, metav1.GetOptions{})
		if err != nil {
			t.Fatal(err)
		}
		if !win().Changed || lost.Changed || live.Data["key"] != "winner" {
			t.Errorf("%s: the winner changed=%v, the loser changed=%v, and the value is the %s's",
				name, win().Changed, lost.Changed, live.Data["key"])
		}
	}
}
