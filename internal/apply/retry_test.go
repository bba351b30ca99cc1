//go:build integration

package apply_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/apply"
	"kubeplay/tests/rig/testcluster"
)

// loseFirstPatch returns a fault that drops the response to the first patch. The patch reaches the cluster before request
// number landsBefore, where the patch itself is number 1, or never if that is 0. The fault then calls landed.
func loseFirstPatch(ctx context.Context, landsBefore int32, landed func()) func(http.ResponseWriter, *http.Request, http.Handler) {
	var requests atomic.Int32
	var held atomic.Pointer[http.Request]
	return func(w http.ResponseWriter, r *http.Request, cluster http.Handler) {
		first := r.Method == http.MethodPatch && held.Load() == nil
		if first {
			body, _ := io.ReadAll(r.Body)
			late := r.Clone(ctx)
			late.Body = io.NopCloser(bytes.NewReader(body))
			held.Store(late)
		}
		if late := held.Load(); late != nil && requests.Add(1) == landsBefore {
			cluster.ServeHTTP(httptest.NewRecorder(), late)
			landed()
		}
		if first {
			panic(http.ErrAbortHandler)
		}
		cluster.ServeHTTP(w, r)
	}
}

func TestJSONPatchLostResponseIsAppliedOnce(t *testing.T) {
	t.Parallel()
	admin := direct(t)
	for name, c := range map[string]struct {
		landsBefore int32
		othersWrite bool
	}{
		"it never landed":            {},
		"it landed":                  {landsBefore: 1},
		"it lands before the repeat": {landsBefore: 3},
		"another wrote over it":      {landsBefore: 1, othersWrite: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			namespace := testcluster.Namespace(t)
			web := service(namespace, "red")
			_ = unstructured.SetNestedStringSlice(web.Object, []string{"10.0.0.0/8"}, "spec", "loadBalancerSourceRanges")
			runOne(t, &apply.Applier{Client: admin, State: apply.Present}, web)

			client := through(t, loseFirstPatch(t.Context(), c.landsBefore, func() {
				if c.othersWrite {
					other := &apply.Applier{Client: admin, State: apply.Present}
					other.Run(t.Context(), []*unstructured.Unstructured{service(namespace, "blue")})
				}
			}))
			applier := &apply.Applier{Client: client, State: apply.Patched, Strategy: apply.JSONPatch, Operations: []map[string]any{
				{"op": "add", "path": "/spec/loadBalancerSourceRanges/-", "value": "192.168.0.0/16"},
			}}
			outcome := applier.Run(t.Context(), []*unstructured.Unstructured{web})[0]
			live, err := admin.Typed().CoreV1().Services(namespace).Get(t.Context(), "web", metav1.GetOptions{})
			if err != nil {
				t.Fatal(err)
			}
			if ranges := live.Spec.LoadBalancerSourceRanges; len(ranges) != 2 {
				t.Errorf("want one range added, got %v", ranges)
			}
			uncertain := strings.Contains(fmt.Sprint(outcome.Err), "may have acted")
			changed := outcome.Err == nil && outcome.Changed
			if c.othersWrite && !uncertain || !c.othersWrite && !changed {
				t.Errorf("got changed=%v, %v", outcome.Changed, outcome.Err)
			}
		})
	}
}

func TestJSONPatchStatusWithoutSubresourceIsAChange(t *testing.T) {
	t.Parallel()
	namespace := testcluster.Namespace(t)
	admin := direct(t)
	objects := widgets(namespace, "status")
	defer (&apply.Applier{Client: admin, State: apply.Absent}).Run(context.WithoutCancel(t.Context()), objects[:1])
	(&apply.Applier{Client: admin, State: apply.Present}).Run(t.Context(), objects)
	delete(objects[1].Object, "status")
	applier := &apply.Applier{Client: admin, State: apply.Patched, Strategy: apply.JSONPatch, Operations: []map[string]any{
		{"op": "replace", "path": "/status", "value": "other"},
	}}
	first := runOne(t, applier, objects[1])
	second := runOne(t, applier, objects[1])
	if !first.Changed || second.Changed {
		t.Errorf("got changed=%v, and then changed=%v", first.Changed, second.Changed)
	}
}

func TestExactFieldsCreatesObjectDeletedBeforePatch(t *testing.T) {
	t.Parallel()
	namespace := testcluster.Namespace(t)
	admin := direct(t)
	holding := func(key string) *unstructured.Unstructured {
		return &unstructured.Unstructured{Object: map[string]any{
			"apiVersion": "v1", "kind": "ConfigMap", "metadata": map[string]any{"name": "a", "namespace": namespace},
			"data": map[string]any{key: "x"},
		}}
	}
	runOne(t, &apply.Applier{Client: admin, State: apply.Present}, holding("old"))
	client := through(t, func(w http.ResponseWriter, r *http.Request, cluster http.Handler) {
		if r.Method == http.MethodPatch {
			_ = admin.Typed().CoreV1().ConfigMaps(namespace).Delete(r.Context(), "a", metav1.DeleteOptions{})
		}
		cluster.ServeHTTP(w, r)
	})
	outcome := runOne(t, &apply.Applier{Client: client, State: apply.Present, ExactFields: []string{"data"}}, holding("new"))
	if data := fmt.Sprint(outcome.Response["data"]); outcome.Action != "create" || data != "map[new:x]" {
		t.Errorf("got a %s that left %s", outcome.Action, data)
	}
}

func TestPreviewIsDiscardedAfterCRDChange(t *testing.T) {
	t.Parallel()
	namespace := testcluster.Namespace(t)
	var writes atomic.Int32
	client := through(t, func(w http.ResponseWriter, r *http.Request, cluster http.Handler) {
		if r.Method == http.MethodPatch && strings.HasSuffix(r.URL.Path, "/widgets/a") && !r.URL.Query().Has("dryRun") {
			writes.Add(1)
		}
		cluster.ServeHTTP(w, r)
	})
	defer (&apply.Applier{Client: client, State: apply.Absent}).Run(context.WithoutCancel(t.Context()), widgets(namespace, "old")[:1])
	for _, field := range []string{"old", "added"} {
		for _, outcome := range (&apply.Applier{Client: client, State: apply.Present}).Run(t.Context(), widgets(namespace, field)) {
			if outcome.Err != nil {
				t.Fatal(outcome.Err)
			}
		}
	}
	if writes.Load() == 0 {
		t.Error("the object was passed over, on a preview against the old schema")
	}
}

// widgets returns a CRD whose one field is text, and an object of its kind.
func widgets(namespace, field string) []*unstructured.Unstructured {
	group := namespace + ".example.com"
	return []*unstructured.Unstructured{{Object: map[string]any{
		"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
		"metadata": map[string]any{"name": "widgets." + group},
		"spec": map[string]any{
			"group": group, "scope": "Namespaced", "names": map[string]any{"kind": "Widget", "plural": "widgets"},
			"versions": []any{map[string]any{"name": "v1", "served": true, "storage": true, "schema": map[string]any{
				"openAPIV3Schema": map[string]any{"type": "object", "properties": map[string]any{field: map[string]any{"type": "string"}}},
			}}},
		},
	}}, {Object: map[string]any{
		"apiVersion": group + "/v1", "kind": "Widget", "metadata": map[string]any{"name": "a", "namespace": namespace}, field: "set",
	}}}
}
