//go:build integration

package query_test

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kubeplay/internal/cluster"
	"kubeplay/internal/query"
	"kubeplay/tests/rig/testcluster"
)

var configMaps = cluster.Resource{GroupVersionResource: corev1.SchemeGroupVersion.WithResource("configmaps"), Kind: "ConfigMap", Namespaced: true}

func through(t *testing.T, handle func(http.ResponseWriter, *http.Request, http.Handler)) *cluster.Client {
	t.Helper()
	client, err := cluster.NewPool().Connect(t.Context(), cluster.Options{Host: testcluster.Front(t, handle), APIKey: "unused"})
	if err != nil {
		t.Fatal(err)
	}
	return client
}

// withExpiringPages selects three real objects through a proxy that cuts pages to two, and expires some continue tokens.
func withExpiringPages(t *testing.T, expiries int32) (*cluster.Client, query.Selection) {
	t.Helper()
	var expired atomic.Int32
	client := through(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		parameters := r.URL.Query()
		if parameters.Has("continue") && expired.Add(1) <= expiries {
			http.Error(w, "the continue token is too old", http.StatusGone)
			return
		}
		if parameters.Has("limit") {
			parameters.Set("limit", "2")
			r.URL.RawQuery = parameters.Encode()
		}
		server.ServeHTTP(w, r)
	})
	selection := query.Selection{Resource: configMaps, Namespace: testcluster.Namespace(t), Labels: "ours"}
	for _, name := range []string{"a", "b", "c"} {
		object := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"ours": ""}}}
		if _, err := client.Typed().CoreV1().ConfigMaps(selection.Namespace).Create(t.Context(), object, metav1.CreateOptions{}); err != nil {
			t.Fatal(err)
		}
	}
	return client, selection
}

func TestAnExpiredListStartsAgainWithNoRepeats(t *testing.T) {
	for kind, metadataOnly := range map[string]bool{"ConfigMap": false, "PartialObjectMetadata": true} {
		client, selection := withExpiringPages(t, 1)
		selection.MetadataOnly = metadataOnly
		objects, err := query.List(t.Context(), client, selection)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, object := range objects {
			got = append(got, object.GetKind()+" "+object.GetName())
		}
		if diff := cmp.Diff([]string{kind + " a", kind + " b", kind + " c"}, got); diff != "" {
			t.Error(diff)
		}
	}
}

func TestAListThatAlwaysExpiresFailsWithNoPartialAnswer(t *testing.T) {
	client, selection := withExpiringPages(t, 100)
	objects, err := query.List(t.Context(), client, selection)
	if err == nil || !strings.Contains(err.Error(), "narrow it") || objects != nil {
		t.Errorf("got %d objects and %v", len(objects), err)
	}
}

// The pages are made up here: the real cluster would take minutes to store so many objects.
func TestTwentyThousandObjectsAreTransformedPageByPage(t *testing.T) {
	const total = 20000
	var transformed atomic.Int64
	client := through(t, func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		from, _ := strconv.Atoi(r.URL.Query().Get("continue"))
		limit, _ := strconv.Atoi(r.URL.Query().Get("limit"))
		if limit == 0 || limit > 1000 || transformed.Load() != int64(from) {
			t.Errorf("asked for %d objects from %d, with %d transformed", limit, from, transformed.Load())
		}
		var items []string
		for i := from; i < min(from+limit, total); i++ {
			items = append(items, fmt.Sprintf(`{"metadata":{"name":"%d"},"data":{"big":"x"}}`, i))
		}
		next := ""
		if limit > 0 && from+limit < total {
			next = strconv.Itoa(from + limit)
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, `{"apiVersion":"v1","kind":"ConfigMapList","metadata":{"continue":%q},"items":[%s]}`, next, strings.Join(items, ","))
	})
	objects, err := query.List(t.Context(), client, query.Selection{Resource: configMaps, Transform: func(object *unstructured.Unstructured) *unstructured.Unstructured {
		transformed.Add(1)
		delete(object.Object, "data")
		return object
	}})
	if err != nil || len(objects) != total {
		t.Fatalf("got %d objects and %v", len(objects), err)
	}
	want := map[string]any{"apiVersion": "v1", "kind": "ConfigMap", "metadata": map[string]any{"name": "19999"}}
	if diff := cmp.Diff(want, objects[total-1].Object); diff != "" {
		t.Error(diff)
	}
}

func TestANameStaysAName(t *testing.T) {
	client, selection := withExpiringPages(t, 0)
	for name, want := range map[string]int{"a": 1, "a,metadata.name=a": 0, "a?watch=true": 0} {
		for _, labels := range []string{"", "ours"} {
			selection.Name = name
			selection.Labels = labels
			if objects, err := query.List(t.Context(), client, selection); err != nil || len(objects) != want {
				t.Errorf("%q with labels %q: got %d objects and %v", name, labels, len(objects), err)
			}
		}
	}
	selection.Name = "../secrets"
	if _, err := query.List(t.Context(), client, selection); err == nil || !strings.Contains(err.Error(), `the name "../secrets"`) {
		t.Errorf("got %v", err)
	}
}

func TestAServerThatDoesNotPageGivesEachObjectOnce(t *testing.T) {
	t.Parallel()
	for name, token := range map[string]func(page int32) string{
		"the same token": func(int32) string { return "continue-not-supported" },
		"new tokens":     func(page int32) string { return fmt.Sprint(page) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var pages atomic.Int32
			host := testcluster.Front(t, func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
				w.Header().Set("Content-Type", "application/json")
				_, _ = fmt.Fprintf(w, `{"apiVersion":"v1","kind":"ConfigMapList","metadata":{"continue":%q},"items":[{"metadata":{"name":"a"}}]}`, token(pages.Add(1)))
			})
			client, err := cluster.NewPool().Connect(t.Context(), cluster.Options{Host: host, APIKey: "dummy"})
			if err != nil {
				t.Fatal(err)
			}
			resource := cluster.Resource{GroupVersionResource: schema.GroupVersionResource{Version: "v1", Resource: "configmaps"}}
			if objects, err := query.List(t.Context(), client, query.Selection{Resource: resource}); err != nil || len(objects) != 1 || pages.Load() != 3 {
				t.Errorf("got %d objects from %d pages, and %v", len(objects), pages.Load(), err)
			}
		})
	}
}
