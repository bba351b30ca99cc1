package apply_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kubeplay/internal/apply"
	"kubeplay/internal/testcluster"
)

func TestAJSONPatchWhoseAnswerIsLostIsNotCarriedOutTwice(t *testing.T) {
	t.Parallel()
	namespace, admin := testcluster.Namespace(t), direct(t)
	web := service(namespace, "red")
	_ = unstructured.SetNestedStringSlice(web.Object, []string{"10.0.0.0/8"}, "spec", "loadBalancerSourceRanges")
	runOne(t, &apply.Applier{Client: admin, State: apply.Present}, web)

	var dropped atomic.Bool
	client := through(t, func(w http.ResponseWriter, r *http.Request, cluster http.Handler) {
		if r.Method == http.MethodPatch && !dropped.Swap(true) {
			cluster.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		}
		cluster.ServeHTTP(w, r)
	})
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
	if outcome.Err == nil {
		t.Error("want a failure, since nobody knows whether the patch went through")
	}
}

func TestAnObjectIsWrittenAfterItsCRDChangesWhateverThePreviewSaid(t *testing.T) {
	t.Parallel()
	namespace := testcluster.Namespace(t)
	group := namespace + ".example.com"
	objects := func(field string) []*unstructured.Unstructured {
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
	var writes atomic.Int32
	client := through(t, func(w http.ResponseWriter, r *http.Request, cluster http.Handler) {
		if r.Method == http.MethodPatch && strings.HasSuffix(r.URL.Path, "/widgets/a") && !r.URL.Query().Has("dryRun") {
			writes.Add(1)
		}
		cluster.ServeHTTP(w, r)
	})
	defer (&apply.Applier{Client: client, State: apply.Absent}).Run(context.WithoutCancel(t.Context()), objects("old")[:1])
	for _, field := range []string{"old", "added"} {
		for _, outcome := range (&apply.Applier{Client: client, State: apply.Present}).Run(t.Context(), objects(field)) {
			if outcome.Err != nil {
				t.Fatal(outcome.Err)
			}
		}
	}
	if writes.Load() == 0 {
		t.Error("the object was passed over, on a preview against the old schema")
	}
}
